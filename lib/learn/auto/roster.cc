#include "learn/auto/roster.h"

#include "learn/auto/refitted.h"
#include "learn/kinds.h"

namespace efda {
namespace {

// For each event.
constexpr double kExpertNs = 40'000;
constexpr double kQuadraticNs = 6'000;

// Numbers x classes. A family takes long to choose.
constexpr std::size_t kMostFamilyFits = 1024;

constexpr std::size_t kMostNumbers = 384;
constexpr std::size_t kMostClasses = 256;
constexpr std::size_t kMostCategoricals = 1024;

constexpr std::size_t kMostKnots = 2;
constexpr std::size_t kMostHinges = 64;
constexpr std::size_t kCentres = 48;
constexpr std::size_t kRowsToPlaceBy = 256;

std::size_t KnotsFor(std::size_t numbers) {
  return std::min(kMostKnots, kMostHinges / std::max<std::size_t>(numbers, 1));
}

double EventNs(const char* kind, std::size_t columns, std::size_t classes) {
  Schema schema;
  Options options(kind, {});
  Learners learners;
  FindKind(kind).make({options, Estimator::kShrunk, schema}, learners);
  return Refitted::EventNs(learners[0]->CostAt({.numbers = columns, .classes = classes}));
}

// Knots go on the numbers alone.
std::size_t ExpandedColumns(Seat seat, const Transform& transform) {
  return seat == kSpline ? transform.numbers() : transform.columns();
}

Expansion UnplacedExpansion(Seat seat, const Transform& transform) {
  const std::size_t knots = std::max<std::size_t>(KnotsFor(transform.numbers()), 1);
  Options options("fda", seat == kSpline ? Settings{{"knots", std::to_string(knots)}}
                                         : Settings{{"centres", std::to_string(kCentres)}});
  return Expansion(options);
}

std::unique_ptr<Expert> Make(Seat seat, const Transform& transform, std::size_t classes,
                             std::optional<Expansion> expansion) {
  if (seat == kCentroids) return std::make_unique<Centroids>(transform.columns(), classes);
  if (seat == kFamilies) return std::make_unique<Refitted>(Refitted::Recipe{.kind = "efda"});
  return std::make_unique<Refitted>(Refitted::Recipe{seat == kQuadratic ? "qda" : "lda",
                                                     transform.columns(), std::move(expansion)});
}

}  // namespace

std::vector<std::string> SteadyNames() {
  return {"lda",        "qda",        "efda",   "fda spline",   "fda radial", "mda broad",
          "mda medium", "mda narrow", "forest", "forest sharp", "priors",     "lda sharp"};
}

std::vector<Combiner::Prior> SteadyPriors() {
  constexpr std::array<double, kSteadyOpinions> kMeans{0.1, 0.1, 0.05, 0.1, 0.1, 0.1,
                                                       0.1, 0.1, 0.3,  0.3, 0,   0};
  std::vector<Combiner::Prior> priors;
  priors.reserve(kMeans.size());
  for (const double mean : kMeans) priors.push_back({.mean = mean, .deviation = 0.25});
  priors[kLinearSharp].deviation = 0.1;
  return priors;
}

bool AffordsExperts(const Shape& shape) {
  return shape.numbers <= kMostNumbers && shape.classes <= kMostClasses &&
         shape.categoricals <= kMostCategoricals;
}

bool Affords(Seat seat, const Transform& transform, std::size_t classes) {
  const std::size_t columns = transform.columns();
  const std::size_t hinges = KnotsFor(transform.numbers()) * transform.numbers();
  switch (seat) {
    case kFamilies:
      return transform.numbers() * classes <= kMostFamilyFits;
    case kQuadratic:
      return columns > 0 && EventNs("qda", columns, classes) <= kQuadraticNs;
    case kSpline:
      return hinges > 0 && EventNs("lda", columns + hinges, classes) <= kExpertNs;
    case kRadial:
      return columns > 0 && EventNs("lda", columns + kCentres, classes) <= kExpertNs;
    case kCentroids:
      return columns > 0 && Centroids::EventNs(columns, classes) <= kExpertNs;
    default:
      return columns > 0;
  }
}

std::unique_ptr<Expert> MakeExpert(Seat seat, const Transform& transform, const KeptRows& sample,
                                   const Schema& schema, std::size_t classes) {
  std::optional<Expansion> expansion;
  if (Expands(seat)) {
    const KeptRows few = sample.Thinned(kRowsToPlaceBy);
    const Matrix standard = transform.Apply(few.rows());
    expansion = UnplacedExpansion(seat, transform);
    expansion->Place(standard.view().Left(ExpandedColumns(seat, transform)), few.labels(), classes);
  }

  std::unique_ptr<Expert> expert = Make(seat, transform, classes, std::move(expansion));
  expert->Grow(schema, classes);
  return expert;
}

std::unique_ptr<Expert> LoadExpert(Seat seat, const Transform& transform, const Schema& schema,
                                   std::size_t classes, Arrays& arrays) {
  std::optional<Expansion> expansion;
  if (Expands(seat)) {
    expansion = UnplacedExpansion(seat, transform);
    expansion->Load(ExpandedColumns(seat, transform), arrays);
  }

  std::unique_ptr<Expert> expert = Make(seat, transform, classes, std::move(expansion));
  expert->Grow(schema, classes);
  expert->Load(arrays);
  return expert;
}

}  // namespace efda
