#include "client/control.h"

#include "base/limits.h"
#include "base/text.h"
#include "wire/events.h"
#include "wire/models.h"

namespace efda::client {
namespace {

std::vector<std::string_view> Pieces(std::string_view file) {
  std::vector<std::string_view> pieces;
  for (std::size_t first = 0; first < file.size(); first += limits::kMessageBytes) {
    pieces.push_back(file.substr(first, limits::kMessageBytes));
  }
  return pieces;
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
  origin_ = request.origin();
  origin_.set_sequence(origin_.sequence() + 1);
  return response.reply.done();
}

v1::Status Control::Status() {
  v1::Request request;
  request.mutable_status();
  return std::move(*Call(request).reply.mutable_status());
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

v1::Reply::Qualities Control::Quality(const std::string& model) {
  v1::Request request;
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

Response Control::Export(const std::optional<std::string>& model) {
  v1::Request request;
  request.mutable_export_()->set_model(model.value_or(""));
  request.mutable_export_()->set_all_models(!model);
  return Call(request);
}

std::vector<std::string> Control::Import(std::string_view file, const std::string& model,
                                         bool replace) {
  v1::Request request;
  request.mutable_import()->set_model(model);
  request.mutable_import()->set_replace(replace);
  const v1::Reply::Done done = Command(request, Pieces(file));
  return {done.models().begin(), done.models().end()};
}

v1::Reply::Done Control::Merge(const std::string& model, std::string_view file) {
  v1::Request request;
  request.mutable_merge()->set_model(model);
  return Command(request, Pieces(file));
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
