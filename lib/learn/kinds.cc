#include "learn/kinds.h"

#include <array>

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/spelling.h"
#include "base/text.h"
#include "family/catalogue.h"
#include "learn/counts/counts.h"

namespace efda {

// Each is defined in the file of its name; plain lda and pda in lda.cc, and qda in rda.cc.
KindMaker MakePlainLda, MakeLda, MakeQda, MakeRda, MakePda, MakeFda, MakeMda, MakeEfda, MakeGlm;
OnlineMaker MakeAuto;

namespace {

constexpr auto kKinds = std::to_array<Kind>({
    {.name = "auto", .make = MakePlainLda, .make_online = MakeAuto, .takes_families = true},
    {.name = "lda", .make = MakeLda, .projects = true},
    {.name = "qda", .make = MakeQda},
    {.name = "rda", .make = MakeRda},
    {.name = "pda", .make = MakePda, .projects = true},
    {.name = "fda", .make = MakeFda, .projects = true},
    {.name = "mda", .make = MakeMda, .projects = true},
    {.name = "efda", .make = MakeEfda, .takes_families = true},
    {.name = "glm", .make = MakeGlm, .learns_categories = true},
});

NumberType TypeOf(const std::string& feature, std::string_view type) {
  try {
    return ParseType(type);
  } catch (const Error& error) {
    throw Error(error.cause(), "feature {}: {}", Quoted(feature), error.what());
  }
}

}  // namespace

bool IsJoint(const std::string& type) {
  return ValueTypeOf(type) == ValueType::kNumber &&
         ParseType(type).joint != NumberType::Joint::kAlone;
}

std::span<const Kind> Kinds() { return kKinds; }

std::string KindsWith(const std::function<bool(const Kind&)>& has) {
  std::vector<std::string_view> names;
  for (const Kind& kind : kKinds) {
    if (has(kind)) names.push_back(kind.name);
  }
  return fmt::to_string(fmt::join(names, ", "));
}

Classifier Kind::Make(Options& options, Schema& schema) const {
  const bool textbook = options.Choice("estimate", {"shrunk", "mle"}) == "mle";
  const Estimator estimator = textbook ? Estimator::kMaximumLikelihood : Estimator::kShrunk;
  if (takes_families) schema.inferred_type = kChosenType;

  Learners learners;
  make({options, estimator, schema}, learners);
  if (!learns_categories)
    learners.push_back(MakeCategories(estimator, /*counts_tokens=*/make_online == nullptr));
  return {std::move(learners), estimator, Forgetting(options), /*merges=*/make_online == nullptr};
}

void Kind::Declare(const std::string& feature, std::string_view type, Schema& schema) const {
  CheckFeatureName(feature);
  if (schema.Find(feature) != nullptr) {
    throw Error(Cause::kInvalid, "feature {} is declared twice", Quoted(feature));
  }
  if (schema.features().size() == limits::kFeatures) {
    throw Error(Cause::kLimit, "a model can have {} features", limits::kFeatures);
  }
  if (const ValueType holds = ValueTypeOf(absl::AsciiStrToLower(std::string(type)));
      holds != ValueType::kNumber) {
    return schema.AddFeature(feature, std::string(TypeName(holds)));
  }

  const NumberType parsed = TypeOf(feature, type);
  if (!takes_families && parsed.text != kPlainNumber) {
    throw Error(
        Cause::kInvalid,
        "feature {}: {} takes only {}, {}, text, time and sparse; {} needs one of the kinds {}",
        Quoted(feature), name, kPlainNumber, kCategorical, parsed.text,
        KindsWith(&Kind::takes_families));
  }
  schema.AddFeature(feature, parsed.text, parsed.support);
}

const Kind& FindKind(std::string_view name) {
  if (name.empty()) return kKinds.front();

  std::vector<std::string_view> names;
  for (const Kind& kind : kKinds) {
    if (kind.name == name) return kind;
    names.push_back(kind.name);
  }
  throw Error(Cause::kInvalid, "no kind {}{}; the choices are: {}", Quoted(name), Hint(name, names),
              fmt::join(names, ", "));
}

}  // namespace efda
