// Flexible discriminant analysis: LDA on a basis expansion of the features, which is what optimal
// scoring by regression on that basis gives. A basis that moves invalidates its statistics, so the
// first rows are kept, and learned again each time it is placed. Then it stays.
#include <utility>

#include "base/limits.h"
#include "learn/gaussian/expansion.h"
#include "learn/gaussian/lda.h"
#include "learn/mapped_scorer.h"
#include "learn/marginals.h"
#include "learn/milestones.h"
#include "learn/tuned.h"

namespace efda {
namespace {

constexpr std::size_t kKeptRows = 1024;

class Fda final : public Tunable {
 public:
  explicit Fda(const Setup& setup)
      : lda_(Lda::Recipe::ForTuned(setup)),
        expansion_(std::make_shared<Expansion>(setup.options)) {}

  [[nodiscard]] std::unique_ptr<Tunable> Clone() const override {
    return std::make_unique<Fda>(*this);
  }

  [[nodiscard]] Traits traits() const override {
    return {.exact = false,
            .merges = false,
            .holds_rows = kept_.rows() > 0 || expansion_->has_centres()};
  }

  [[nodiscard]] Cost CostAt(const Shape& shape) const override {
    const auto d = static_cast<double>(shape.numbers);
    const double functions = expansion_->CountFor(shape.numbers);
    if (functions > limits::kFeatures) return {.bytes = 1e18, .event_ns = 1};

    Cost cost =
        lda_.recipe().CostAt(shape.numbers + static_cast<std::size_t>(functions), shape.classes);
    cost.bytes += 8 * kKeptRows * d;
    cost.event_ns += functions * (expansion_->has_centres() ? 8 + 0.4 * d : 4);
    return cost;
  }

  void Grow(const Schema& schema, std::size_t classes) override {
    const std::size_t before = kept_.columns();
    kept_.Grow(kept_.rows(), schema.shape().numbers);
    for (std::size_t row = 0; row < kept_.rows(); ++row) {
      std::ranges::fill(kept_[row].subspan(before), NAN);
    }
    lda_.Grow(kept_.columns() + expansion_->count(), classes);
  }

  void Learn(const Rows& rows, Labels labels) override {
    ForEachRun(rows, labels, rows_, NextMilestone, [this](const Rows& run, Labels run_labels) {
      if (rows_ <= kKeptRows) Keep(run.numbers, run_labels);
      if (rows_ <= kKeptRows && IsMilestone(rows_)) return PlaceAndReplay();
      lda_.Learn(run.With(expansion_->Expand(run.numbers)), run_labels);
    });
  }

  // While rows are kept, they would be learned again, so only learning anew will do.
  Cancellation Unlearn(const Rows& rows, Labels labels) override {
    if (rows_ < kKeptRows) return {HUGE_VAL, HUGE_VAL};
    return lda_.Unlearn(rows.With(expansion_->Expand(rows.numbers)), labels);
  }

  void Scale(double factor) override {
    lda_.Scale(factor);
    ScaleWeights(factor, kept_weights_);
  }

  void Regroup(const Places& classes) override {
    lda_.Regroup(classes);
    const Matrix rows = std::exchange(kept_, Matrix(0, kept_.columns()));
    const std::vector<double> weights = std::exchange(kept_weights_, {});
    Places labels = std::exchange(kept_classes_, {});
    for (std::int32_t& k : labels) k = classes[static_cast<std::size_t>(k)];
    Keep(rows, {labels, weights});
  }

  std::unique_ptr<Scorer> Fit(Effort effort) override {
    Places sources = SamePlaces(kept_.columns());
    sources.insert(sources.begin() + static_cast<std::ptrdiff_t>(expansion_->features()),
                   expansion_->count(), kNone);
    return MappedScorer::Of(
        [expansion = expansion_](ConstView rows) { return expansion->Expand(rows); },
        std::move(sources), lda_.Fit(effort));
  }

  // Its classes are normal in the basis, and so have no known shape in a feature.
  void AddMarginals(Marginals& marginals) const override {
    Marginals of_basis;
    lda_.AddMarginals(SamePlaces(lda_.moments().columns()), of_basis);
    marginals.direction_shares = of_basis.direction_shares;

    for (std::size_t j = 0; j < kept_.columns(); ++j) {
      const std::size_t column = j < expansion_->features() ? j : j + expansion_->count();
      NormalMixture classes;
      for (const NormalMixture& own : of_basis.numbers[column].mixtures) classes.push_back(own[0]);
      marginals.numbers[j].pooled = Collapsed(classes);
    }
  }

  void Describe(const Schema& schema, std::span<const double> log_priors,
                Tables& tables) const override {
    lda_.Describe({schema.classes().texts(), expansion_->Names(schema.NumberNames())}, log_priors,
                  tables);
  }

  // Stored arrays are finite, so the kept rows' gaps are an array of their own.
  void Save(Arrays& arrays) const override {
    Matrix values = kept_;
    Matrix gaps = kept_;
    for (double& value : values.values()) value = std::isnan(value) ? 0 : value;
    for (double& value : gaps.values()) value = std::isnan(value) ? 1 : 0;

    arrays.PutCounts("fda/rows", {rows_, kept_.rows()});
    arrays.Put("fda/kept", std::move(values));
    arrays.Put("fda/kept_gaps", std::move(gaps));
    arrays.PutCounts("fda/kept_classes", {kept_classes_.begin(), kept_classes_.end()});
    arrays.Put("fda/kept_weights", RowOf(kept_weights_));
    expansion_->Save(arrays);
    lda_.Save("fda/", arrays);
  }

  void Load(const Schema& schema, std::size_t classes, Arrays& arrays) override {
    const Indices counts = arrays.TakeCounts("fda/rows", {kMostRows, kKeptRows});
    rows_ = counts[0];
    const std::size_t kept = counts[1];
    kept_ = arrays.Take("fda/kept", kept, schema.shape().numbers);
    const Matrix gaps = arrays.Take("fda/kept_gaps", kept, kept_.columns());
    std::ranges::transform(kept_.values(), gaps.values(), kept_.values().begin(),
                           [](double value, double gap) { return gap == 0 ? value : NAN; });

    const Indices kept_classes = arrays.TakeCounts("fda/kept_classes", Indices(kept, classes - 1));
    const Matrix weights = arrays.TakeNonNegative("fda/kept_weights", 1, kept);
    kept_classes_.assign(kept_classes.begin(), kept_classes.end());
    kept_weights_.assign(weights[0].begin(), weights[0].end());

    auto expansion = std::make_shared<Expansion>(*expansion_);
    expansion->Load(kept_.columns(), arrays);
    expansion_ = std::move(expansion);
    Grow(schema, classes);
    lda_.Load("fda/", arrays);
  }

  [[nodiscard]] std::size_t bytes() const override {
    return HeapBytes(lda_, expansion_, kept_, kept_classes_, kept_weights_);
  }

 private:
  void Keep(ConstView rows, Labels labels) {
    for (std::size_t row = 0; row < rows.rows; ++row) {
      if (labels.classes[row] < 0) continue;
      kept_.Grow(kept_.rows() + 1, kept_.columns());
      std::ranges::copy(rows[row], kept_[kept_.rows() - 1].begin());
      kept_classes_.push_back(labels.classes[row]);
      kept_weights_.push_back(labels.weight(row));
    }
  }

  void PlaceAndReplay() {
    const Labels labels{kept_classes_, kept_weights_};
    const std::size_t classes = lda_.moments().classes();
    auto expansion = std::make_shared<Expansion>(*expansion_);
    expansion->Place(kept_, labels, classes);
    expansion_ = std::move(expansion);

    lda_ = Lda(lda_.recipe());
    lda_.Grow(kept_.columns() + expansion_->count(), classes);
    lda_.Learn({.numbers = expansion_->Expand(kept_), .may_have_gaps = true}, labels);

    if (rows_ < kKeptRows) return;
    kept_ = Matrix(0, kept_.columns());
    kept_classes_.clear();
    kept_weights_.clear();
  }

  Lda lda_;
  std::shared_ptr<const Expansion> expansion_;  // Shared with the scorers.
  std::size_t rows_ = 0;

  Matrix kept_;
  std::vector<std::int32_t> kept_classes_;
  std::vector<double> kept_weights_;
};

}  // namespace

void MakeFda(const Setup& setup, Learners& learners) {
  learners.push_back(Tuned(std::make_unique<Fda>(setup), setup.estimator));
}

}  // namespace efda
