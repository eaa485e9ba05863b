#include "daemon/http/desk.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "charts/documents.h"
#include "daemon/http/metrics.h"
#include "wire/models.h"

namespace efda::daemon::http {
namespace {

using Clock = Ration::Clock;

constexpr std::chrono::seconds kLife(1);
constexpr std::size_t kKeptAnswers = 64;
constexpr std::size_t kComparedModels = 8;

Response Document(std::string text, std::string type = "application/json") {
  return {.content_type = std::move(type),
          .body = std::make_shared<const std::string>(std::move(text))};
}

// The model itself, then those that get the same events.
std::vector<std::string> ComparedWith(const Engine& engine, const std::string& model) {
  const std::string& followed = engine.Get(model).policy().shadow_of;
  const std::string& leader = followed.empty() ? model : followed;

  std::vector<std::string> names{model};
  if (leader != model && engine.models().contains(leader)) names.push_back(leader);
  for (const std::string& shadow : engine.ShadowsOf(leader)) {
    if (shadow != model && names.size() < kComparedModels) names.push_back(shadow);
  }
  return names;
}

}  // namespace

std::string Desk::Overview() {
  return charts::OverviewDocument(visits_.Make("", [](const Host& host, const Observer& observer) {
    const v1::Status status = host.status();
    charts::Overview overview{.seconds = status.uptime_seconds(),
                              .storage_error = status.storage_error(),
                              .totals = TotalsOf(status.counters()),
                              .activity = observer.activity()};
    for (const auto& [name, summary] : host.state.summaries()) {
      const Spec spec = wire::Decode(summary.spec());
      const auto source = spec.settings.find("shadow_of");
      overview.models.push_back(
          {name, spec.kind, source == spec.settings.end() ? "" : source->second});
    }
    host.accounts.Latest(charts::Overview::kRefusals, overview.refusals);
    return overview;
  }));
}

std::string Desk::Standings(const std::string& model) {
  const std::vector<std::string> names =
      visits_.Make(model, [model](const Host& host, const Observer&) {
        return ComparedWith(host.state.engine(), model);
      });

  std::vector<charts::Standing> standings;
  standings.reserve(names.size());
  for (const std::string& name : names) {
    standings.push_back(visits_.Make(name, [name](const Host& host, const Observer&) {
      const Model& own = host.state.engine().Get(name);
      return charts::Standing(name, own, own.monitor().scorecard);
    }));
  }
  return charts::ModelDocument(standings);
}

Response Desk::Compute(const std::string& path, const std::string& model, std::size_t page) {
  if (path == "/metrics") {
    return Document(MetricsText(visits_), "text/plain; version=0.0.4; charset=utf-8");
  }
  if (path == "/api/overview") return Document(Overview());
  if (path == "/api/model") return Document(Standings(model));
  if (path != "/api/scatter" && path != "/api/features") {
    throw Error(Cause::kNotFound, "no such page; there are /, /metrics and /healthz");
  }

  const charts::Portrait waiting{.absence = "Drawing\u2026"};
  const charts::Portrait* painted = studio_.PortraitOf(model);
  const charts::Portrait& portrait = painted != nullptr ? *painted : waiting;
  return Document(path == "/api/scatter" ? charts::ScatterDocument(portrait)
                                         : charts::FeaturesDocument(portrait, page));
}

// A model's name has nothing that an address would escape.
Response Desk::Answer(const std::string& target) try {
  const std::pair<std::string, std::string> parts = absl::StrSplit(target, absl::MaxSplits('?', 1));
  std::string model(kDefaultModel);
  std::size_t page = 0;
  for (const absl::string_view item : absl::StrSplit(parts.second, '&')) {
    const std::pair<std::string, std::string> parameter = absl::StrSplit(item, '=');
    if (parameter.first == "name") model = ModelName(parameter.second);
    if (parameter.first == "page" && !absl::SimpleAtoi(parameter.second, &page)) {
      throw Error(Cause::kInvalid, "a page is a whole number");
    }
  }

  const std::string key = fmt::format("{} {} {}", parts.first, model, page);
  std::erase_if(kept_, [](const auto& entry) { return entry.second.until < Clock::now(); });
  if (kept_.contains(key)) return kept_[key].response;

  Response response = Compute(parts.first, model, page);
  if (kept_.size() < kKeptAnswers) kept_[key] = {response, Clock::now() + kLife};
  return response;
} catch (const Error& error) {
  if (error.cause() == Cause::kUnavailable) return TextResponse(503, error.what());
  return TextResponse(error.cause() == Cause::kNotFound ? 404 : 400, error.what());
} catch (const std::exception& error) {
  return TextResponse(500, error.what());
}

}  // namespace efda::daemon::http
