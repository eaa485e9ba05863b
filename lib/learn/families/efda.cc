// Exponential family discriminant analysis: each numeric feature has its own family, and they are
// independent within a class. Features that form one distribution together get a learner of their
// own.
#include <set>

#include <fmt/core.h>

#include "family/catalogue.h"
#include "feature/basis.h"
#include "learn/counts/counts.h"
#include "learn/families/efda_scorer.h"
#include "learn/families/family_tables.h"
#include "learn/gaussian/lda.h"
#include "learn/marginals.h"

namespace efda {
namespace {

std::size_t BytesOf(const NumberType& type) {
  if (!type.family) return 0;
  const Family::Traits& traits = type.family->traits();
  return AllocatedFor(sizeof(Family)) + AllocatedFor(traits.statistics.size() * sizeof(Statistic)) +
         AllocatedFor(traits.parameters.size() * sizeof(std::string));
}

// A feature whose type leaves something open has a sketch, and x itself as its one statistic.
struct Column {
  NumberType type;
  std::size_t first = 0;  // Where its statistics start, among the moments' columns.
  Sketch sketch;

  // The last choice, and what it was made from.
  NumberType chosen;
  double weight_at_choice = 0;
  bool was_whole = false;

  [[nodiscard]] std::size_t bytes() const {
    return BytesOf(type) + BytesOf(chosen) + HeapBytes(sketch);
  }
};

std::vector<Statistic> StatisticsOf(const NumberType& type) {
  return type.family ? type.family->traits().statistics : std::vector{Statistic::Identity()};
}

bool NeedsOnlyX(const Family& family) {
  return family.traits().statistics.size() == 1 && !family.traits().statistics[0].apply;
}

class Efda final : public Learner {
 public:
  explicit Efda(Estimator estimator) : estimator_(estimator) {}

  [[nodiscard]] Cost CostAt(const Shape& shape) const override {
    const auto d = static_cast<double>(shape.numbers);
    const auto k = static_cast<double>(shape.classes);
    const auto sketches = static_cast<double>(sketches_);
    const double fit = 300 * (k + 3) * d;
    return {.bytes = 112 * k * d + 24 * Sketch::kBins * k * sketches,
            .event_ns = 5 * d + 0.06 * k * d + 15 * sketches,
            .quick_fit_ns = fit + 1500 * k * sketches,
            .exact_fit_ns = fit + 30'000 * (k + 1) * sketches};
  }

  void Grow(const Schema& schema, std::size_t classes) override {
    for (; known_ < schema.shape().numbers; ++known_) {
      NumberType type = ParseType(schema.number(known_).type);
      if (type.joint != NumberType::Joint::kAlone) continue;

      const Column& column = columns_.emplace_back(Column{std::move(type), statistics_.size()});
      sources_.push_back(known_);
      for (const Statistic& statistic : StatisticsOf(column.type))
        statistics_.Add(known_, statistic.apply);
    }

    if (classes == moments_.classes() && statistics_.size() == moments_.columns()) return;
    moments_.Grow(classes, statistics_.size());
    for (Column& column : columns_) column.sketch.Grow(classes);
  }

  void Learn(const Rows& rows, Labels labels) override {
    thread_local Matrix storage;
    moments_.Add(statistics_.Expand(rows.numbers, storage), labels, rows.may_have_gaps);

    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].type.choose) columns_[i].sketch.Add(rows.numbers, sources_[i], labels);
    }
    CountSketches();
  }

  Cancellation Unlearn(const Rows& rows, Labels labels) override {
    Matrix storage;
    Cancellation cancellation = moments_.Remove(statistics_.Expand(rows.numbers, storage), labels);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (!columns_[i].type.choose) continue;
      cancellation.Note(columns_[i].sketch.Remove(rows.numbers, sources_[i], labels));
    }
    return cancellation;
  }

  void Scale(double factor) override {
    moments_.Scale(factor);
    for (Column& column : columns_) {
      column.sketch.Scale(factor);
      column.weight_at_choice *= factor;
    }
  }

  void Regroup(const Places& classes) override {
    moments_.Regroup(classes);
    for (Column& column : columns_) column.sketch.Regroup(classes);
  }

  void Merge(const Learner& other, const Alignment& alignment) override {
    const auto* same = dynamic_cast<const Efda*>(&other);
    if (same == nullptr) return;

    Places statistics;
    for (std::size_t i = 0; const std::int32_t place : alignment.Among(same->sources_, sources_)) {
      Column& column = columns_[static_cast<std::size_t>(place)];
      column.sketch.Merge(same->columns_[i++].sketch, alignment.classes);
      for (std::size_t s = 0; s < StatisticsOf(column.type).size(); ++s) {
        statistics.push_back(static_cast<std::int32_t>(column.first + s));
      }
    }
    moments_.Merge(same->moments_, alignment.classes, statistics);
    CountSketches();
  }

  std::unique_ptr<Scorer> Fit(Effort effort) override {
    const std::vector<ColumnSummary> summaries = moments_.Summaries();
    std::vector<const NumberType*> types;
    types.reserve(columns_.size());
    for (Column& column : columns_) {
      if (column.type.choose) ChooseIfDue(column, summaries[column.first].weight, effort);
      types.push_back(column.type.choose ? &column.chosen : &column.type);
    }
    return MakeEfdaScorer(sources_, FitAll(types, summaries));
  }

  // With every open family chosen anew.
  [[nodiscard]] std::pair<std::vector<NumberType>, std::vector<FamilyFit>> FitAnew() const {
    std::vector<NumberType> resolved;
    std::vector<const NumberType*> types;
    resolved.reserve(columns_.size());
    types.reserve(columns_.size());
    for (const Column& column : columns_) {
      types.push_back(&resolved.emplace_back(column.type.choose ? Choose(column) : column.type));
    }
    return {resolved, FitAll(types, moments_.Summaries())};
  }

  void AddMarginals(Marginals& marginals) const override {
    const auto [types, fits] = FitAnew();
    for (std::size_t i = 0; i < fits.size(); ++i) {
      if (fits[i].links.rows() == 0) continue;
      marginals.numbers[sources_[i]] = {fits[i].family, types[i].text, fits[i].links};
    }
  }

  void Describe(const Schema& schema, std::span<const double> log_priors,
                Tables& tables) const override {
    const auto [resolved, fits] = FitAnew();

    const std::vector<std::string>& classes = schema.classes().texts();
    Matrix intercepts = Transposed(RowOf(log_priors));
    for (std::size_t i = 0; i < fits.size(); ++i) {
      const std::string& feature = schema.number(sources_[i]).name;
      tables.push_back({.name = "family", .feature = feature, .text = resolved[i].text});
      DescribeFamily(fits[i], feature, classes, intercepts.values(), tables);
    }
    tables.push_back({"intercepts", {}, classes, {"intercept"}, std::move(intercepts)});
  }

  void Save(Arrays& arrays) const override {
    moments_.Save("efda/", arrays);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].type.choose) columns_[i].sketch.Save(SketchName(i), arrays);
    }
  }

  void Load(const Schema& schema, std::size_t classes, Arrays& arrays) override {
    Grow(schema, classes);
    moments_.Load("efda/", arrays);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].type.choose) columns_[i].sketch.Load(SketchName(i), arrays);
    }
    CountSketches();
  }

  [[nodiscard]] std::size_t bytes() const override {
    return HeapBytes(columns_, sources_, moments_);
  }

 private:
  [[nodiscard]] std::string SketchName(std::size_t i) const {
    return fmt::format("sketch/{}/", sources_[i]);
  }

  void CountSketches() {
    sketches_ = static_cast<std::size_t>(std::ranges::count_if(columns_, [](const Column& column) {
      return column.type.choose && !column.sketch.has_negative();
    }));
  }

  [[nodiscard]] NumberType Choose(const Column& column) const {
    return ParseType(column.type.choose(column.sketch, estimator_));
  }

  // A quick fit keeps its choice until the rows have grown by a quarter, or no longer fit it.
  void ChooseIfDue(Column& column, double weight, Effort effort) const {
    const Sketch& sketch = column.sketch;
    const Support& support = column.chosen.support;
    const bool still_fits = sketch.has_negative() ? column.chosen.text == kPlainNumber
                                                  : sketch.lowest() >= support.lowest &&
                                                        sketch.highest() <= support.highest &&
                                                        column.was_whole != sketch.has_fraction();
    if (effort == Effort::kQuick && still_fits && weight < 1.25 * column.weight_at_choice) return;

    column.chosen = Choose(column);
    column.weight_at_choice = weight;
    column.was_whole = !sketch.has_fraction();
  }

  [[nodiscard]] std::vector<FamilyFit> FitAll(std::span<const NumberType* const> types,
                                              std::span<const ColumnSummary> summaries) const {
    std::vector<FamilyFit> fits;
    fits.reserve(columns_.size());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Column& column = columns_[i];
      const std::shared_ptr<const Family>& family = types[i]->family;

      if (column.type.family || NeedsOnlyX(*family)) {
        const auto all = summaries.subspan(column.first, family->traits().statistics.size());
        fits.push_back(FitFamily(family, {moments_, column.first, all}, estimator_));
      } else {
        const Moments sketched = MomentsOf(*family, column.sketch.ByClass());
        fits.push_back(FitFamily(family, {sketched, 0, sketched.Summaries()}, estimator_));
      }
      fits.back().is_chosen = !column.type.family;
    }

    if (estimator_ == Estimator::kShrunk) ShrinkTogether(fits);
    return fits;
  }

  Estimator estimator_;
  std::size_t known_ = 0;  // The schema's numeric features that have been looked at.
  std::vector<Column> columns_;
  Indices sources_;  // Each column's numeric feature.
  std::size_t sketches_ = 0;

  Basis statistics_;
  Moments moments_{Scatter::kDiagonal};
};

}  // namespace

void MakeEfda(const Setup& setup, Learners& learners) {
  learners.push_back(std::make_unique<Efda>(setup.estimator));

  std::set<std::string> seen;
  for (const Feature& feature : setup.schema.features()) {
    if (!feature.numeric() || !seen.insert(feature.type).second) continue;
    const NumberType::Joint joint = ParseType(feature.type).joint;
    if (joint == NumberType::Joint::kAlone) continue;

    const auto make = joint == NumberType::Joint::kNormal ? MakeNormalBlock : MakeMultinomialGroup;
    learners.push_back(make(setup.schema, feature.type, setup.estimator));
  }
}

}  // namespace efda
