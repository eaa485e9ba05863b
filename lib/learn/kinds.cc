#include "learn/kinds.h"

#include <array>

#include <absl/strings/match.h>
#include <fmt/format.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "family/catalogue.h"
#include "learn/categories.h"
#include "learn/efda.h"
#include "learn/lda.h"

namespace efda {
namespace {

// The first is the default.
constexpr auto kKinds = std::to_array<Kind>({
    {.name = "lda", .takes_families = false, .make = MakeLda},
    {.name = "efda", .takes_families = true, .make = MakeEfda},
});

ParsedFamily FamilyOf(const std::string& feature, std::string_view type) {
  try {
    return ParseFamily(type);
  } catch (const Error& error) {
    throw Error(error.cause(), "feature {}: {}", Quoted(feature), error.what());
  }
}

}  // namespace

Classifier Kind::Make(Options& options) const {
  const bool textbook = options.Choice("estimate", {"shrunk", "mle"}) == "mle";
  const Estimator estimator = textbook ? Estimator::kMaximumLikelihood : Estimator::kShrunk;

  std::vector<std::unique_ptr<Learner>> learners;
  learners.push_back(make(estimator));
  learners.push_back(MakeCategories(estimator));
  return {std::move(learners), estimator};
}

void Kind::Declare(const std::string& feature, std::string_view type, Schema& schema) const {
  CheckFeatureName(feature);
  if (schema.Find(feature) != nullptr) {
    throw Error(Cause::kInvalid, "feature {} is declared twice", Quoted(feature));
  }
  if (schema.features().size() == limits::kFeatures) {
    throw Error(Cause::kLimit, "a model can have {} features", limits::kFeatures);
  }
  if (absl::EqualsIgnoreCase(std::string(type), std::string(kCategorical))) {
    return schema.AddFeature(feature, std::string(kCategorical));
  }

  const ParsedFamily parsed = FamilyOf(feature, type);
  if (!takes_families && parsed.type != kPlainNumber) {
    throw Error(Cause::kInvalid, "feature {}: {} takes only {} and {}; {} needs the kind efda",
                Quoted(feature), name, kPlainNumber, kCategorical, parsed.type);
  }
  schema.AddFeature(feature, parsed.type, parsed.family->traits().support);
}

const Kind& FindKind(std::string_view name) {
  if (name.empty()) return kKinds.front();

  std::vector<std::string_view> names;
  for (const Kind& kind : kKinds) {
    if (kind.name == name) return kind;
    names.push_back(kind.name);
  }
  throw Error(Cause::kInvalid, "no kind {}; the choices are: {}", Quoted(name),
              fmt::join(names, ", "));
}

}  // namespace efda
