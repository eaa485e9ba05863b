#include "family/catalogue.h"

#include <array>

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.h"
#include "base/spelling.h"
#include "base/text.h"

namespace efda {

using TypeMaker = NumberType(Options&);

// Each is defined in the file of its name, or of the family that it is a case of.
TypeMaker MakeNormal, MakeLognormal, MakeExponential, MakeGamma, MakeChiSquared, MakeWeibull,
    MakeLaplace, MakePareto, MakeInverseGaussian, MakeBeta, MakeVonMises, MakePoisson,
    MakeGeometric, MakeNegativeBinomial, MakeBernoulli, MakeBinomial, MakeMultinomial, MakeChoice;

namespace {

constexpr auto kCatalogue = std::to_array<std::pair<std::string_view, TypeMaker*>>({
    {"normal", MakeNormal},
    {"lognormal", MakeLognormal},
    {"exponential", MakeExponential},
    {"gamma", MakeGamma},
    {"chi_squared", MakeChiSquared},
    {"weibull", MakeWeibull},
    {"laplace", MakeLaplace},
    {"pareto", MakePareto},
    {"inverse_gaussian", MakeInverseGaussian},
    {"beta", MakeBeta},
    {"von_mises", MakeVonMises},
    {"poisson", MakePoisson},
    {"geometric", MakeGeometric},
    {"negative_binomial", MakeNegativeBinomial},
    {"bernoulli", MakeBernoulli},
    {"binomial", MakeBinomial},
    {"multinomial", MakeMultinomial},
    {kChosenType, MakeChoice},
});

// From "(shape=3,scale=2)", or from nothing.
Settings ParseArguments(const std::string& brackets) {
  Settings settings;
  if (brackets.empty()) return settings;
  if (!brackets.ends_with(')')) throw Error(Cause::kInvalid, "no ) ends {}", Quoted(brackets));

  const std::vector<std::string> arguments =
      absl::StrSplit(brackets.substr(1, brackets.size() - 2), ',', absl::SkipEmpty());
  for (const std::string& argument : arguments) {
    const auto [entry, is_new] = settings.insert(SplitAssignment(argument));
    if (!is_new) throw Error(Cause::kInvalid, "{} is set twice", Quoted(entry->first));
  }
  return settings;
}

}  // namespace

std::vector<std::string_view> TypeNames() {
  std::vector<std::string_view> names;
  names.reserve(kCatalogue.size());
  for (const auto& [name, make] : kCatalogue) names.push_back(name);
  return names;
}

NumberType ParseType(std::string_view text) {
  std::string plain = absl::AsciiStrToLower(std::string(text));
  std::erase(plain, ' ');
  const std::string name = plain.substr(0, plain.find('('));

  const auto* entry = std::ranges::find_if(kCatalogue, [&](auto row) { return row.first == name; });
  if (entry == kCatalogue.end()) {
    std::vector<std::string_view> names = TypeNames();
    names.insert(names.end(), {"categorical", "text", "time", "sparse"});
    throw Error(Cause::kInvalid, "no family {}{}; the choices are: {}", Quoted(name),
                Hint(name, names), fmt::join(names, ", "));
  }

  Options options(name, ParseArguments(plain.substr(name.size())));
  NumberType type = entry->second(options);
  options.Finish();

  const std::string arguments = absl::StrJoin(options.resolved(), ",", absl::PairFormatter("="));
  type.text = arguments.empty() ? name : fmt::format("{}({})", name, arguments);
  return type;
}

}  // namespace efda
