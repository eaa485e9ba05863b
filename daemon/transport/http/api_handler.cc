#include "daemon/transport/http/api_handler.h"

#include <absl/strings/numbers.h>

#include "charts/documents.h"
#include "daemon/transport/http/metrics.h"
#include "engine/engine.h"

namespace efda::daemon::http {
namespace {

using Clock = RateLimiter::Clock;

constexpr std::chrono::seconds kLife(1);
constexpr std::size_t kKeptAnswers = 64;
constexpr std::size_t kComparedModels = 8;
constexpr std::size_t kListedModels = 200;

Response Document(std::string text, std::string type = "application/json") {
  return {.content_type = std::move(type),
          .body = std::make_shared<const std::string>(std::move(text))};
}

// The model itself, then those that get the same events.
std::vector<std::string> ComparedWith(const Registry& registry, const std::string& model) {
  const SharedView own = registry.Find(model);
  const std::string& leader = own && !own->shadow_of().empty() ? own->shadow_of() : model;
  std::vector<std::string> names{model};
  if (leader != model && registry.Find(leader)) names.push_back(leader);
  for (const std::string& shadow : registry.ShadowsOf(leader)) {
    if (shadow != model && names.size() < kComparedModels) names.push_back(shadow);
  }
  return names;
}

}  // namespace

// The model that is being looked at is always listed.
std::string ApiHandler::Overview(const std::string& model, const std::string& prefix) {
  const v1::Status status = service_.Status();
  charts::Overview overview{.seconds = status.uptime_seconds(),
                            .storage_error = status.storage_error(),
                            .totals = TotalsOf(status.counters()),
                            .activity = traffic_.activity(),
                            .model_count = status.resources().models()};

  std::vector<SharedView> models = service_.registry.List(prefix, "", kListedModels);
  const auto name_of = [](const SharedView& view) { return view->summary().name(); };
  if (SharedView chosen = service_.registry.Find(model);
      chosen && std::ranges::count(models, model, name_of) == 0) {
    models.push_back(std::move(chosen));
  }
  for (const SharedView& listed : models) {
    overview.models.push_back(
        {name_of(listed), listed->summary().spec().kind(), listed->shadow_of()});
  }
  service_.counters.Latest(charts::Overview::kRefusals, overview.refusals);
  return charts::OverviewDocument(overview);
}

std::string ApiHandler::Standings(const std::string& model) {
  std::vector<charts::Standing> standings;
  for (const std::string& name : ComparedWith(service_.registry, model)) {
    standings.push_back(reader_.Read(name, [name](const Model& own, const auto& /*sample*/) {
      return charts::Standing(name, own, own.monitor().scorecard);
    }));
  }
  return charts::ModelDocument(standings);
}

Response ApiHandler::Compute(const Question& question) {
  const auto& [path, model, prefix, page] = question;
  if (path == "/metrics") {
    return Document(MetricsText(service_, traffic_.activity().latency()),
                    "text/plain; version=0.0.4; charset=utf-8");
  }
  if (path == "/api/overview") return Document(Overview(model, prefix));
  if (path == "/api/model") return Document(Standings(model));
  if (path != "/api/scatter" && path != "/api/features") {
    throw Error(Cause::kNotFound,
                "no such page; there are /, /metrics, /healthz and /openapi.json");
  }

  const charts::Portrait waiting{.absence = "Drawing\u2026"};
  const charts::Portrait* painted = charts_.PortraitOf(model);
  const charts::Portrait& portrait = painted != nullptr ? *painted : waiting;
  return Document(path == "/api/scatter" ? charts::ScatterDocument(portrait)
                                         : charts::FeaturesDocument(portrait, page));
}

Response ApiHandler::Answer(const Request& request) try {
  Question question{std::string(request.path()), std::string(kDefaultModel)};
  for (const auto& [name, value] : request.Parameters()) {
    if (name == "name") question.model = ModelName(value);
    if (name == "prefix") question.prefix = value;
    if (name == "page" && !absl::SimpleAtoi(value, &question.page)) {
      throw Error(Cause::kInvalid, "a page is a whole number");
    }
  }

  const std::string key =
      fmt::format("{} {} {} {}", question.path, question.model, question.page, question.prefix);
  std::erase_if(kept_, [](const auto& entry) { return entry.second.until < Clock::now(); });
  if (kept_.contains(key)) return kept_[key].response;

  Response response = Compute(question);
  if (kept_.size() < kKeptAnswers) kept_[key] = {response, Clock::now() + kLife};
  return response;
} catch (const Error& error) {
  return ErrorResponse(request, error);
} catch (const std::exception& error) {
  return TextResponse(500, error.what());
}

}  // namespace efda::daemon::http
