#include "family/catalogue.h"

#include <array>

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"

namespace efda {

using FamilyMaker = std::unique_ptr<Family>(Options&);

// Each is defined in the file of its name.
FamilyMaker MakeBernoulli, MakeExponential, MakeGamma, MakeNormal, MakePoisson, MakeWeibull;

namespace {

constexpr auto kCatalogue = std::to_array<std::pair<std::string_view, FamilyMaker*>>({
    {"normal", MakeNormal},
    {"exponential", MakeExponential},
    {"gamma", MakeGamma},
    {"weibull", MakeWeibull},
    {"poisson", MakePoisson},
    {"bernoulli", MakeBernoulli},
});

// From "(shape=3,scale=2)", or from nothing.
Settings ParseArguments(const std::string& brackets) {
  Settings settings;
  if (brackets.empty()) return settings;
  if (!brackets.ends_with(')')) throw Error(Cause::kInvalid, "no ) ends {}", Quoted(brackets));

  const std::vector<std::string> arguments =
      absl::StrSplit(brackets.substr(1, brackets.size() - 2), ',', absl::SkipEmpty());
  for (const std::string& argument : arguments) settings.insert(SplitAssignment(argument));
  return settings;
}

}  // namespace

std::vector<std::string_view> FamilyNames() {
  std::vector<std::string_view> names;
  names.reserve(kCatalogue.size());
  for (const auto& [name, make] : kCatalogue) names.push_back(name);
  return names;
}

ParsedFamily ParseFamily(std::string_view type) {
  std::string text = absl::AsciiStrToLower(std::string(type));
  std::erase(text, ' ');
  const std::string name = text.substr(0, text.find('('));

  const auto* entry = std::ranges::find_if(kCatalogue, [&](auto row) { return row.first == name; });
  if (entry == kCatalogue.end()) {
    throw Error(Cause::kInvalid, "no family {}; the choices are: {}, categorical", Quoted(name),
                fmt::join(FamilyNames(), ", "));
  }

  Options options(name, ParseArguments(text.substr(name.size())));
  std::unique_ptr<Family> family = entry->second(options);
  options.Finish();

  const std::string arguments = absl::StrJoin(options.resolved(), ",", absl::PairFormatter("="));
  return {arguments.empty() ? name : fmt::format("{}({})", name, arguments), std::move(family)};
}

}  // namespace efda
