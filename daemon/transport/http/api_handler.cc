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
constexpr std::size_t kListedGaps = 5;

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

std::size_t ClassPlace(const std::string& text) {
  std::size_t place = 0;
  if (absl::SimpleAtoi(text, &place)) return place;
  throw Error(Cause::kInvalid, "a class is given by its place, a whole number");
}

}  // namespace

// The model that is being looked at is always listed: first, if it is not on this page.
std::string ApiHandler::Overview(const Question& question) {
  charts::Overview overview{.unix_seconds = Seconds(service_.clock.Now()),
                            .status = service_.Status(),
                            .activity = traffic_.activity()};
  overview.totals = TotalsOf(overview.status.counters());
  for (v1::Producer& publisher : service_.storage.publishers().WithGaps(kListedGaps)) {
    *overview.status.add_gaps() = std::move(publisher);
  }

  const std::string& model = question.model;
  std::vector<SharedView> models =
      service_.registry.List(question.prefix, question.after, kListedModels + 1);
  overview.has_more_models = models.size() > kListedModels;
  if (overview.has_more_models) models.pop_back();

  const auto name_of = [](const SharedView& view) { return view->summary().name(); };
  if (SharedView chosen = service_.registry.Find(model);
      chosen && std::ranges::count(models, model, name_of) == 0) {
    models.insert(models.begin(), std::move(chosen));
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
    standings.push_back(reader_.Read(name, [name](const Model& own, const HostedModel* hosted) {
      charts::Standing standing(name, own, own.monitor().scorecard);
      if (hosted != nullptr) standing.snapshots = hosted->Snapshots();
      return standing;
    }));
  }
  return charts::ModelDocument(standings);
}

Response ApiHandler::Compute(const Question& question) {
  const std::string& path = question.path;
  if (path == "/metrics") {
    return Document(MetricsText(service_, traffic_.activity().latency()),
                    "text/plain; version=0.0.4; charset=utf-8");
  }
  if (path == "/api/overview") return Document(Overview(question));
  if (path == "/api/model") return Document(Standings(question.model));
  if (path != "/api/scatter" && path != "/api/features") {
    throw Error(Cause::kNotFound,
                "no such page; there are /, /metrics, /healthz and /openapi.json");
  }

  const charts::ModelCharts waiting{.absence = "Drawing\u2026"};
  const charts::ModelCharts* latest = charts_.ChartsOf(question.model);
  const charts::ModelCharts& drawn = latest != nullptr ? *latest : waiting;
  if (path == "/api/scatter") return Document(charts::ScatterDocument(drawn));
  return Document(charts::FeaturesDocument(drawn, {question.first, question.second}));
}

Response ApiHandler::Answer(const Request& request) try {
  Question question{std::string(request.path()), std::string(kDefaultModel)};
  for (const auto& [name, value] : request.Parameters()) {
    if (name == "name") question.model = ModelName(value);
    if (name == "prefix") question.prefix = value;
    if (name == "after") question.after = value;
    if (name == "first") question.first = ClassPlace(value);
    if (name == "second") question.second = ClassPlace(value);
  }

  const std::string key =
      fmt::format("{} {} {} {} {} {} {}", question.path, question.model, question.first,
                  question.second, question.prefix.size(), question.prefix, question.after);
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
