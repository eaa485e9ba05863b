#include "engine/policy.h"

#include <algorithm>
#include <numeric>

#include <absl/strings/ascii.h>
#include <boost/tokenizer.hpp>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace efda {
namespace {

// Splits at commas, except within double quotes or after a backslash.
std::vector<std::string> Items(const std::string& text) {
  try {
    const boost::tokenizer<boost::escaped_list_separator<char>> tokens(text);
    std::vector<std::string> items(tokens.begin(), tokens.end());
    for (std::string& item : items) absl::StripAsciiWhitespace(&item);
    return items;
  } catch (const boost::escaped_list_error&) {
    throw Error(Cause::kInvalid, "a stray backslash in {}", Quoted(text));
  }
}

// From "name:0.3".
std::pair<std::string, double> NameAndNumber(const std::string& item, const char* expected) {
  const std::size_t colon = item.rfind(':');
  const std::string digits(absl::StripAsciiWhitespace(item.substr(colon + 1)));
  const std::optional<double> number = ParseNumber(digits);
  if (colon == std::string::npos || !number || *number < 0 || *number > 1e100) {
    throw Error(Cause::kInvalid, "{}; got {}", expected, Quoted(item));
  }
  return {item.substr(0, colon), *number};
}

}  // namespace

Policy::Policy(Options& options) : retention(options) {
  if (const auto text = options.Text("priors")) ReadPriors(*text);
  if (const auto text = options.Text("outputs")) ReadOutputs(*text);
  if (const auto text = options.Text("costs")) ReadCosts(*text);
  if (const auto count = options.Count("top", 0, limits::kClasses); count > 0) top = count;
  seed = options.Count("seed", 0, limits::kCount).value_or(0);

  if (const auto text = options.Text("flag")) {
    const char* expected = "flag is a class and a share between 0 and 1, such as fraud:0.01";
    std::tie(flagged, flagged_share) = NameAndNumber(*text, expected);
    if (flagged_share == 0 || flagged_share >= 1) {
      throw Error(Cause::kInvalid, "{}; got {}", expected, Quoted(*text));
    }
  }

  const char* usual = !flagged.empty() ? "flag" : !costs.empty() ? "cost" : "highest";
  const std::string rule = options.Text("decision").value_or(usual);
  OneOf("decision", rule, {"highest", "cost", "draw", "flag"});
  if (rule == "flag" && flagged.empty()) {
    throw Error(Cause::kInvalid, "decision=flag needs a class and a share, as in flag=fraud:0.01");
  }
  if (rule == "flag") decision = Decision::kFlag;
  if (rule == "cost") decision = Decision::kCost;
  if (rule == "draw") decision = Decision::kDraw;

  abstain_below = options.Number("abstain_below", 0, 1).value_or(0);
  abstain_novelty = options.Number("abstain_novelty", 0, 1).value_or(0);
  const std::string recalibrate = options.Text("recalibrate").value_or("off");
  recalibrates = OneOf("recalibrate", recalibrate, {"off", "on"}) == "on";
  shadow_of = options.Text("shadow_of").value_or("");
  snapshots = options.Count("snapshots", 0, 1000);
  ReadDeadline(options);
}

// By default, an event can be corrected for at least as long again.
void Policy::ReadDeadline(Options& options) {
  default_label = options.Text("default_label").value_or("");
  label_deadline = options.Seconds("label_deadline").value_or(0);
  if (default_label.empty() != (label_deadline == 0)) {
    throw Error(Cause::kInvalid,
                "default_label and label_deadline go together, as in default_label=ok "
                "label_deadline=30d");
  }
  if (default_label.empty()) return;

  if (const auto fault = TextFault(default_label)) {
    throw Error(Cause::kInvalid, "the default label {} {}", Quoted(default_label), *fault);
  }
  if (!options.resolved().contains("memory_age")) {
    retention.seconds = std::max(retention.seconds, 2 * label_deadline);
  }
  if (retention.seconds <= label_deadline || retention.events == 0) {
    throw Error(Cause::kInvalid,
                "events would be forgotten before their label_deadline: raise memory_age or "
                "memory_events");
  }
}

std::vector<std::string> Policy::Keys() {
  Options none("", {});
  const Policy policy(none);
  return none.keys();
}

void Policy::ReadPriors(const std::string& text) {
  uniform_ = text == "uniform";
  if (uniform_ || text == "learned") return;

  double total = 0;
  for (const std::string& item : Items(text)) {
    const auto prior =
        NameAndNumber(item, "priors are learned, uniform, or shares such as ok:0.9,fraud:0.1");
    if (!fixed_.insert(prior).second) {
      throw Error(Cause::kInvalid, "the class {} has two priors", Quoted(prior.first));
    }
    total += prior.second;
  }
  if (fixed_.empty() || total > 1.001) {
    throw Error(Cause::kInvalid, "fixed priors add up to at most 1, got {}", Quoted(text));
  }
}

void Policy::ReadCosts(const std::string& text) {
  const char* expected = "costs are TRUE>DECIDED:COST, such as fraud>ok:20,ok>fraud:1";
  for (const std::string& item : Items(text)) {
    const auto [classes, cost] = NameAndNumber(item, expected);

    // A class may itself start with >, as in ">50K".
    const std::size_t arrow = classes.find('>', 1);
    if (arrow == std::string::npos)
      throw Error(Cause::kInvalid, "{}; got {}", expected, Quoted(item));
    costs.push_back({classes.substr(0, arrow), classes.substr(arrow + 1), cost});
  }
}

void Policy::ReadOutputs(const std::string& text) {
  for (const std::string& item : Items(text)) {
    OneOf("outputs", item,
          {"none", "scores", "log_posteriors", "coordinates", "novelty", "explanation"});
    scores |= item == "scores";
    log_posteriors |= item == "log_posteriors";
    coordinates |= item == "coordinates";
    novelty |= item == "novelty";
    explanation |= item == "explanation";
  }
}

std::set<std::string> Policy::UnknownClasses(const Vocabulary& classes) const {
  std::set<std::string> names;
  for (const auto& [name, prior] : fixed_) names.insert(name);
  for (const Cost& entry : costs) names.insert({entry.truth, entry.decided});
  names.insert({flagged, default_label});
  std::erase_if(
      names, [&](const std::string& name) { return name.empty() || classes.Find(name) != kNone; });
  return names;
}

// Classes without a fixed prior share what is left, as they were learned.
std::vector<double> Policy::Priors(const Vocabulary& classes,
                                   std::span<const double> learned) const {
  std::vector<double> priors(learned.begin(), learned.end());
  if (uniform_) std::ranges::fill(priors, 1 / static_cast<double>(priors.size()));
  if (fixed_.empty()) return priors;

  double left = 1;
  for (const auto& [name, prior] : fixed_) left -= prior;
  double unlisted = 0;
  for (std::size_t k = 0; k < priors.size(); ++k) {
    if (!fixed_.contains(classes.texts()[k])) unlisted += learned[k];
  }

  for (std::size_t k = 0; k < priors.size(); ++k) {
    const auto entry = fixed_.find(classes.texts()[k]);
    priors[k] = entry != fixed_.end() ? entry->second
                : left > 1e-9         ? left * learned[k] / unlisted
                                      : 0;
  }

  // While no class with a prior above 0 has arrived, a posterior must still sum to 1.
  const double total = std::reduce(priors.begin(), priors.end());
  if (total == 0) return {learned.begin(), learned.end()};
  for (double& prior : priors) prior /= total;
  return priors;
}

}  // namespace efda
