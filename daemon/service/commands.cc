#include "daemon/service/commands.h"

#include <set>

#include "base/limits.h"
#include "base/text.h"
#include "daemon/service/administration.h"
#include "wire/events.h"
#include "wire/model_file.h"
#include "wire/models.h"
#include "wire/parse.h"
#include "wire/quality.h"

namespace efda::daemon {
namespace {

// Enough to keep the daemon busy during a commit, and little enough to keep it small.
constexpr std::uint64_t kCreditBytes = 8 * limits::kMebibyte;
constexpr int kGapsInStatus = 100;

struct Needs {
  Access access;
  bool storage;  // The command changes the state.
};

Needs NeedsOf(v1::Request::CommandCase command) {
  switch (command) {
    case v1::Request::kStatus:
    case v1::Request::kShow:
    case v1::Request::kPredict:
    case v1::Request::kProgress:
    case v1::Request::kRefusals:
    case v1::Request::kQuality:
      return {Access::kRead, false};
    case v1::Request::kLearn:
      return {Access::kWrite, true};
    case v1::Request::kExport:
      return {Access::kAdmin, false};
    case v1::Request::kCreate:
    case v1::Request::kSet:
    case v1::Request::kReset:
    case v1::Request::kDelete:
    case v1::Request::kImport:
    case v1::Request::kMerge:
    case v1::Request::kAddFeatures:
    case v1::Request::kChangeClasses:
    case v1::Request::COMMAND_NOT_SET:
      break;
  }
  return {Access::kAdmin, true};
}

}  // namespace

Commands::Commands(State& state, Accounts& accounts, Intake& intake, Journal& journal, Hooks hooks)
    : state_(state),
      accounts_(accounts),
      intake_(intake),
      journal_(journal),
      hooks_(std::move(hooks)) {}

Answer Commands::Handle(const Call& call) {
  Answer answer{.frames = {""}};
  reply_.Clear();
  try {
    Parse(call);
    Admit(call);
    Dispatch(call, answer);
    answer.acknowledges = NeedsOf(request_.command_case()).storage;
  } catch (const Error& error) {
    if (request_.has_learn()) CountTurnedAway(error);
    reply_.mutable_error()->set_cause(wire::Encode(error.cause()));
    reply_.mutable_error()->set_message(error.what());
  }

  answer.frames[0] = reply_.SerializeAsString();
  return answer;
}

void Commands::Parse(const Call& call) {
  try {
    wire::Parse(call.request, request_);
    reply_.set_id(request_.id());
    wire::RejectUnknownFields(request_);
    if (request_.command_case() == v1::Request::COMMAND_NOT_SET) {
      throw Error(Cause::kMalformed, "a request without a command");
    }
  } catch (const Error& error) {
    request_.Clear();
    accounts_.Unreadable(error, /*on_feed=*/false);
    throw;
  }
}

void Commands::Admit(const Call& call) const {
  const Needs needs = NeedsOf(request_.command_case());
  if (call.access < needs.access) {
    throw Error(Cause::kForbidden, "this key may not {}",
                needs.access == Access::kAdmin ? "administer" : "write");
  }
  if (!call.attachments.empty() && !request_.has_import() && !request_.has_merge()) {
    throw Error(Cause::kMalformed, "a request with extra frames");
  }
  if (call.is_behind) throw Error(Cause::kUnavailable, "the earlier replies have not been read");
  if (needs.storage && !journal_.error().empty()) {
    throw Error(Cause::kUnavailable, "the daemon cannot store: {}", journal_.error());
  }
}

void Commands::Dispatch(const Call& call, Answer& answer) {
  switch (request_.command_case()) {
    case v1::Request::kStatus:
      return Status();
    case v1::Request::kShow:
      return Show();
    case v1::Request::kPredict:
      return Predict();
    case v1::Request::kProgress:
      return Progress();
    case v1::Request::kRefusals:
      return accounts_.Latest(request_.refusals().count(),
                              *reply_.mutable_outcome()->mutable_refusals());
    case v1::Request::kQuality:
      return Quality();
    case v1::Request::kLearn:
      return Learn();
    case v1::Request::kExport:
      return Export(answer);
    default:
      return Once([&] {
        *reply_.mutable_done() = Administer(request_, call.attachments, state_);
        if (request_.has_delete_()) hooks_.on_delete(reply_.done().models(0));
      });
  }
}

void Commands::Status() {
  v1::Status& status = *reply_.mutable_status();
  status.set_version(EFDA_VERSION);
  status.set_storage_error(journal_.error());
  *status.mutable_counters() = accounts_.counters();

  for (const auto& [name, model] : state_.engine().models()) {
    *status.add_models() = wire::Summarise(name, model, /*with_features=*/false);
  }
  for (const v1::Producer& publisher : state_.publishers.producers()) {
    if (publisher.missed() > 0 && status.gaps_size() < kGapsInStatus)
      *status.add_gaps() = publisher;
  }
  hooks_.add_to_status(status);
}

void Commands::Show() {
  const std::string_view name = ModelName(request_.show().model());
  const Model& model = state_.engine().Get(name);
  if (request_.show().summary_only()) {
    *reply_.mutable_report()->mutable_summary() =
        wire::Summarise(name, model, /*with_features=*/true);
  } else {
    *reply_.mutable_report() = wire::Report(name, model);
  }
}

void Commands::Quality() {
  const std::string_view name = ModelName(request_.quality().model());
  const Engine& engine = state_.engine();
  v1::Reply::Qualities qualities;
  *qualities.add_models() = wire::QualityOf(name, engine.Get(name));
  for (const std::string& shadow : engine.ShadowsOf(name)) {
    *qualities.add_models() = wire::QualityOf(shadow, engine.Get(shadow));
  }
  *reply_.mutable_qualities() = std::move(qualities);
}

void Commands::CheckReplySize(std::string_view model, bool learns) const {
  const std::size_t known = state_.engine().Get(model).classifier().classes();
  const std::set<std::string_view> labels(batch_.labels.values.begin(), batch_.labels.values.end());
  const std::size_t classes =
      std::min(known + (learns ? labels.size() + batch_.soft_classes.size() : 0), limits::kClasses);
  if (batch_.rows * classes <= limits::kReplyProbabilities) return;
  throw Error(Cause::kLimit, "{} rows of {} classes; a reply can have {} probabilities",
              batch_.rows, classes, limits::kReplyProbabilities);
}

void Commands::Predict() {
  v1::Events& events = *request_.mutable_predict()->mutable_events();
  const std::string_view model = ModelName(events.model());
  events.clear_labels();
  events.clear_weights();
  events.clear_times();
  events.clear_soft_classes();
  events.clear_soft_labels();
  wire::Decode(events, batch_);
  CheckReplySize(model, /*learns=*/false);

  Query query{wire::Decode(request_.predict().settings())};
  if (request_.predict().has_first_draw()) query.first_draw = request_.predict().first_draw();

  v1::Outcome& outcome = *reply_.mutable_outcome();
  wire::PosteriorWriter writer(
      [&](v1::Posteriors& full) { outcome.add_posteriors()->Swap(&full); });
  const Applied applied = state_.Predict(
      model, batch_, [&](const Scored& scored) { writer.Add(model, batch_.ids, scored); }, query);
  writer.Flush();
  for (const Refusal& refusal : applied.refusals) *outcome.add_refusals() = wire::Encode(refusal);
}

void Commands::Progress() {
  const v1::Request::Progress& progress = request_.progress();
  const Ledger& ledger = progress.on_feed() ? state_.publishers : state_.clients;

  v1::Outcome& outcome = *reply_.mutable_outcome();
  *outcome.mutable_producer() = ledger.Find(progress.producer());
  outcome.set_credit_bytes(kCreditBytes);
  accounts_.OfProducer(outcome.producer(), progress.on_feed(), progress.refusals_from(),
                       outcome.producer().sequence(), *outcome.mutable_refusals());
}

// How many rows or commands, from the origin's on, have been applied already.
std::uint64_t Commands::AppliedBefore(const v1::Origin& origin) const {
  Ledger::Check(origin);
  const std::uint64_t expected = state_.clients.Find(origin.producer()).sequence();
  if (origin.sequence() <= expected) return expected - origin.sequence();
  throw Error(Cause::kOutOfOrder, "the producer {} is at sequence number {}, and sent {}",
              Quoted(origin.producer()), expected, origin.sequence());
}

void Commands::Learn() {
  v1::Events& events = *request_.mutable_learn()->mutable_events();
  if (request_.has_origin()) throw Error(Cause::kMalformed, "learn takes its origin in its events");
  const std::string_view model = ModelName(events.model());
  const bool with_posteriors = request_.learn().with_posteriors();
  wire::Decode(events, batch_);
  if (with_posteriors) CheckReplySize(model, /*learns=*/true);

  // A copy of the producer, so that a batch that is refused whole leaves it as it was.
  v1::Producer producer;
  Part part{.rows = batch_.rows, .on_feed = false};
  v1::Outcome& outcome = *reply_.mutable_outcome();
  if (events.has_origin()) {
    const std::uint64_t first = events.origin().sequence();
    part.skipped = std::min<std::uint64_t>(AppliedBefore(events.origin()), batch_.rows);
    part.rows -= part.skipped;
    part.sequence = first + part.skipped;
    part.producer = &(producer = state_.clients.Find(events.origin().producer()));
    if (part.skipped > 0) {
      accounts_.OfProducer(producer, false, first, part.sequence, *outcome.mutable_refusals());
      batch_ = batch_.Slice(part.skipped, part.rows);
    }
  }

  if (part.rows > 0) intake_.Apply(model, batch_, {&part, 1}, &outcome, with_posteriors);
  accounts_.Duplicates(part.skipped);
  outcome.set_duplicates(static_cast<std::uint32_t>(part.skipped));
  outcome.set_credit_bytes(kCreditBytes);

  if (part.producer == nullptr) return;
  producer.set_sequence(producer.sequence() + part.rows);
  if (part.rows > 0) {
    producer.set_mark(request_.learn().mark());
    producer.mutable_model()->assign(model);
    state_.clients.Update(producer.name()) = producer;
  }
  *outcome.mutable_producer() = std::move(producer);
}

void Commands::CountTurnedAway(const Error& error) {
  const std::size_t rows = request_.learn().events().rows();
  if (error.cause() == Cause::kUnavailable || error.cause() == Cause::kOutOfOrder) {
    accounts_.Shed(rows);
  } else if (rows > 0) {
    intake_.Refuse(error, {}, {.rows = rows, .on_feed = false});
  } else {
    accounts_.Unreadable(error, /*on_feed=*/false);
  }
}

void Commands::Export(Answer& answer) {
  std::vector<std::string> names;
  if (request_.export_().all_models()) {
    for (const auto& [name, model] : state_.engine().models()) names.push_back(name);
  } else {
    names.emplace_back(ModelName(request_.export_().model()));
  }

  const bool is_backup = request_.export_().all_models();
  const auto extent = is_backup ? Model::Extent::kWithMemory : Model::Extent::kWithoutMemory;
  std::ranges::move(wire::EncodeModelFile(state_.engine(), names, extent),
                    std::back_inserter(answer.frames));
  v1::Reply::Done& done = *reply_.mutable_done();
  for (const std::string& name : names) {
    done.add_models(name);
    const Model& model = state_.engine().Get(name);
    if (model.classifier().traits().holds_rows || (is_backup && model.memory().size() > 0)) {
      done.add_holding_rows(name);
    }
  }
}

void Commands::Once(const std::function<void()>& command) {
  reply_.mutable_done();
  if (!request_.has_origin()) return command();

  const v1::Origin& origin = request_.origin();
  if (AppliedBefore(origin) > 0) return;
  command();
  state_.clients.Update(origin.producer()).set_sequence(origin.sequence() + 1);
}

}  // namespace efda::daemon
