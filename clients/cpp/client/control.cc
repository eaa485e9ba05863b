#include "client/control.h"

#include <algorithm>
#include <random>

#include "base/limits.h"
#include "base/text.h"
#include "wire/events.h"
#include "wire/models.h"

namespace efda::client {
namespace {

constexpr std::size_t kPieceBytes = 4 * limits::kMebibyte;

ByteSource SourceOf(std::string_view file) {
  return [file](std::size_t bytes) mutable {
    std::string piece(file.substr(0, bytes));
    file.remove_prefix(piece.size());
    return piece;
  };
}

v1::Request::Transfer& BeginTransfer(v1::Request& request) {
  std::random_device random;
  request.mutable_transfer()->set_id(std::uniform_int_distribution<std::uint64_t>(1)(random));
  return *request.mutable_transfer();
}

v1::Request SnapshotRequest(const std::string& model, const std::string& name) {
  v1::Request request;
  request.mutable_snapshot()->set_model(model);
  request.mutable_snapshot()->set_name(name);
  return request;
}

}  // namespace

v1::Request PredictRequest(const std::string& model, const Batch& batch, const Query& query) {
  v1::Request request;
  v1::Request::Predict& predict = *request.mutable_predict();
  predict.mutable_settings()->insert(query.settings.begin(), query.settings.end());
  if (query.first_draw) predict.set_first_draw(*query.first_draw);

  v1::Events& events = *predict.mutable_events();
  events.set_model(model);
  wire::Encode(batch, events);
  return request;
}

Response Control::Call(v1::Request& request, std::span<const std::string_view> attachments) {
  channel_.Send(request, attachments);
  return channel_.Receive();
}

v1::Reply::Done Control::Command(v1::Request& request,
                                 std::span<const std::string_view> attachments) {
  if (origin_.producer().empty()) origin_.set_producer(RandomName());

  // If this throws, nobody knows whether its number was used: the next command starts a new count.
  *request.mutable_origin() = std::exchange(origin_, {});
  Response response = Call(request, attachments);
  while (response.reply.done().more()) response = Call(request, attachments);
  origin_ = request.origin();
  origin_.set_sequence(origin_.sequence() + 1);
  return response.reply.done();
}

Response Control::CallForPiece(v1::Request& request,
                               std::span<const std::string_view> attachments) {
  try {
    return Call(request, attachments);
  } catch (const Error& error) {
    if (error.cause() != Cause::kNotFound || request.transfer().offset() == 0) throw;
    throw Error(Cause::kUnavailable,
                "the transfer broke off after {} bytes, as it does if the daemon restarts or "
                "nothing moves for a minute; start it again ({})",
                request.transfer().offset(), error.what());
  }
}

v1::Reply::Done Control::Upload(v1::Request& request, const ByteSource& file) {
  v1::Request::Transfer& transfer = BeginTransfer(request);
  std::string piece = file(kPieceBytes);
  while (true) {
    std::string next = piece.empty() ? "" : file(kPieceBytes);
    const std::string_view attachment = piece;
    transfer.set_more(!next.empty());
    if (!transfer.more()) return Command(request, {&attachment, 1});

    CallForPiece(request, {&attachment, 1});
    transfer.set_offset(transfer.offset() + piece.size());
    piece = std::move(next);
  }
}

v1::Status Control::Status(const ModelPage& page) {
  v1::Request request;
  v1::Request::Status& status = *request.mutable_status();
  status.set_prefix(page.prefix);
  status.set_after(page.after);
  if (page.limit) status.set_limit(*page.limit);
  return std::move(*Call(request).reply.mutable_status());
}

void Control::ForEachModel(const std::string& prefix,
                           const std::function<void(const v1::ModelSummary&)>& visit) {
  for (ModelPage page{.prefix = prefix};;) {
    const v1::Status status = Status(page);
    for (const v1::ModelSummary& model : status.models()) visit(model);
    if (!status.more_models() || status.models().empty()) return;
    page.after = status.models().rbegin()->name();
  }
}

std::optional<v1::ModelSummary> Control::Find(const std::string& model) {
  // A name comes before all others that start with it.
  const v1::Status status = Status({.prefix = model, .limit = 1});
  const auto found = std::ranges::find(status.models(), model, &v1::ModelSummary::name);
  if (found == status.models().end()) return std::nullopt;
  return *found;
}

v1::ModelSummary Control::Summary(const std::string& model) {
  v1::Request request;
  request.mutable_show()->set_model(model);
  request.mutable_show()->set_summary_only(true);
  return Call(request).reply.report().summary();
}

v1::ModelReport Control::Show(const std::string& model) {
  v1::Request request;
  request.mutable_show()->set_model(model);
  return std::move(*Call(request).reply.mutable_report());
}

v1::Outcome Control::Predict(const std::string& model, const Batch& batch, const Query& query) {
  v1::Request request = PredictRequest(model, batch, query);
  return std::move(*Call(request).reply.mutable_outcome());
}

v1::Outcome Control::Progress(const std::string& producer, bool on_feed,
                              std::uint64_t refusals_from) {
  v1::Request request;
  request.mutable_progress()->set_producer(producer);
  request.mutable_progress()->set_on_feed(on_feed);
  request.mutable_progress()->set_refusals_from(refusals_from);
  return std::move(*Call(request).reply.mutable_outcome());
}

v1::Outcome Control::Refusals(std::uint32_t count) {
  v1::Request request;
  request.mutable_refusals()->set_count(count);
  return std::move(*Call(request).reply.mutable_outcome());
}

v1::RememberedEvent Control::Event(const std::string& model, const std::string& id) {
  v1::Request request;
  request.mutable_event()->set_model(model);
  request.mutable_event()->set_id(id);
  return std::move(*Call(request).reply.mutable_event());
}

v1::Reply::Pending Control::Pending(const std::string& model, std::uint32_t count,
                                    const std::string& of_class) {
  v1::Request request;
  request.mutable_pending()->set_model(model);
  request.mutable_pending()->set_count(count);
  request.mutable_pending()->set_of_class(of_class);
  return std::move(*Call(request).reply.mutable_pending());
}

v1::Reply::Done Control::Retract(const std::string& model, const std::string& column,
                                 const std::string& value) {
  v1::Request request;
  request.mutable_retract()->set_model(model);
  request.mutable_retract()->set_column(column);
  request.mutable_retract()->set_value(value);
  return Command(request);
}

v1::Reply::Snapshots Control::Snapshots(const std::string& model) {
  v1::Request request;
  request.mutable_snapshots()->set_model(model);
  return std::move(*Call(request).reply.mutable_snapshots());
}

void Control::TakeSnapshot(const std::string& model, const std::string& name) {
  v1::Request request = SnapshotRequest(model, name);
  Command(request);
}

void Control::DeleteSnapshot(const std::string& model, const std::string& name) {
  v1::Request request = SnapshotRequest(model, name);
  request.mutable_snapshot()->set_remove(true);
  Command(request);
}

v1::Reply::Undone Control::Rollback(const std::string& model, const std::string& to) {
  v1::Request request;
  request.mutable_rollback()->set_model(model);
  request.mutable_rollback()->set_to(to);
  return Command(request).undone();
}

std::string Control::Promote(const std::string& shadow) {
  v1::Request request;
  request.mutable_promote()->set_model(shadow);
  Command(request);
  return wire::Decode(Summary(shadow).spec()).settings["shadow_of"];
}

v1::Reply::Qualities Control::Quality(const std::string& model, const std::string& by) {
  v1::Request request;
  request.mutable_quality()->set_by(by);
  request.mutable_quality()->set_model(model);
  return std::move(*Call(request).reply.mutable_qualities());
}

void Control::Create(const std::string& model, const Spec& spec) {
  v1::Request request;
  request.mutable_create()->set_model(model);
  *request.mutable_create()->mutable_spec() = wire::Encode(spec);
  Command(request);
}

std::vector<std::string> Control::Set(const std::string& model, const Settings& changes) {
  v1::Request request;
  request.mutable_set()->set_model(model);
  request.mutable_set()->mutable_settings()->insert(changes.begin(), changes.end());
  const v1::Reply::Done done = Command(request);
  return {done.unknown_classes().begin(), done.unknown_classes().end()};
}

void Control::Reset(const std::string& model) {
  v1::Request request;
  request.mutable_reset()->set_model(model);
  Command(request);
}

void Control::Delete(const std::string& model) {
  v1::Request request;
  request.mutable_delete_()->set_model(model);
  Command(request);
}

v1::Reply::Done Control::Export(const std::optional<std::string>& model, const ByteSink& sink) {
  v1::Request request;
  request.mutable_export_()->set_model(model.value_or(""));
  request.mutable_export_()->set_all_models(!model);

  v1::Request::Transfer& transfer = BeginTransfer(request);
  while (true) {
    const Response response = CallForPiece(request);
    for (const zmq::message_t& piece : response.attachments) {
      sink(piece.to_string_view());
      transfer.set_offset(transfer.offset() + piece.size());
    }
    if (!response.reply.done().more()) return response.reply.done();
  }
}

Response Control::Export(const std::optional<std::string>& model) {
  Response response;
  *response.reply.mutable_done() =
      Export(model, [&](std::string_view piece) { response.attachments.emplace_back(piece); });
  return response;
}

std::vector<std::string> Control::Import(const ByteSource& file, const std::string& model,
                                         bool replace) {
  v1::Request request;
  request.mutable_import()->set_model(model);
  request.mutable_import()->set_replace(replace);
  const v1::Reply::Done done = Upload(request, file);
  return {done.models().begin(), done.models().end()};
}

std::vector<std::string> Control::Import(std::string_view file, const std::string& model,
                                         bool replace) {
  return Import(SourceOf(file), model, replace);
}

v1::Reply::Done Control::Merge(const std::string& model, const ByteSource& file) {
  v1::Request request;
  request.mutable_merge()->set_model(model);
  return Upload(request, file);
}

v1::Reply::Done Control::Merge(const std::string& model, std::string_view file) {
  return Merge(model, SourceOf(file));
}

void Control::AddFeatures(const std::string& model,
                          const std::vector<Spec::Declaration>& features) {
  v1::Request request;
  request.mutable_add_features()->set_model(model);
  *request.mutable_add_features()->mutable_features() =
      wire::Encode(Spec{.features = features}).features();
  Command(request);
}

bool Control::ChangeClasses(const std::string& model, const ClassChanges& changes) {
  v1::Request request;
  v1::Request::ChangeClasses& change = *request.mutable_change_classes();
  change.set_model(model);
  change.mutable_names()->insert(changes.names.begin(), changes.names.end());
  change.set_join(changes.joins);
  return !Command(request).approximate();
}

net::Endpoint Control::Locate(const std::string& endpoint) const {
  return net::Endpoint(endpoint).SeenFrom(channel_.endpoint());
}

}  // namespace efda::client
