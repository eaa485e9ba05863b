// The kind `auto`: an ensemble of experts, beside a plain `lda` of the features as they came. That
// one has the exact statistics, measures novelty, and is all that is left once the model is too
// large for the experts. docs/auto.md has the method.
#include <cmath>
#include <utility>

#include "learn/auto/ensemble.h"
#include "learn/auto/stored.h"
#include "learn/auto/together.h"
#include "learn/counts/counts.h"
#include "learn/kinds.h"

namespace efda {
namespace {

// For the stream, the plain model's fit may lack this share of the events.
constexpr double kPlainLag = 1.0 / 8;

// For a workload of 1, one panel has all its experts awake.
Cost CostOfExperts(const Shape& shape, double workload) {
  const auto features = static_cast<double>(shape.numbers + shape.categoricals);
  const auto classes = static_cast<double>(shape.classes);
  const auto levels = static_cast<double>(shape.levels);
  const double columns = static_cast<double>(shape.numbers) + std::min(levels, 128.0);

  const double of_panel = 1e6 + 6e4 * features + 3e4 * columns + 100 * std::pow(columns + 128, 2) +
                          classes * (6e4 + 1500 * columns + 16 * levels);
  return {.bytes = 4e6 + static_cast<double>(Succession::kRoles) * of_panel,
          .event_ns = 1000 + workload * (7000 + 300 * (columns + classes) + 2 * columns * classes)};
}

class Auto final : public Learner {
 public:
  explicit Auto(const Setup& setup) : estimator_(setup.estimator) {
    Options none("auto", {});
    FindKind("lda").make({none, estimator_, setup.schema}, plain_);
    plain_.push_back(MakeCategories(estimator_));
  }

  [[nodiscard]] Traits traits() const override {
    const bool has_experts = ensemble_.has_value();
    return {.exact = false, .merges = false, .holds_rows = has_experts, .sequential = has_experts};
  }

  [[nodiscard]] Cost CostAt(const Shape& shape) const override {
    Cost cost =
        ensemble_ && AffordsExperts(shape) ? CostOfExperts(shape, ensemble_->Workload()) : Cost();
    for (const std::unique_ptr<Learner>& learner : plain_) cost += learner->CostAt(shape);
    return cost;
  }

  void Grow(const Schema& schema, std::size_t classes) override {
    for (const std::unique_ptr<Learner>& learner : plain_) learner->Grow(schema, classes);
    GrowEnsemble(schema, classes);
  }

  void Serve(const Rows& row, bool awaits_label) override {
    if (ensemble_) ensemble_->Serve(row, awaits_label);
  }

  void Learn(const Rows& rows, Labels labels) override {
    for (const std::unique_ptr<Learner>& learner : plain_) learner->Learn(rows, labels);
    if (ensemble_) ensemble_->Learn(rows, labels);
    ++unfitted_events_;
  }

  void Amend(const Rows& rows, Labels labels) override {
    for (const std::unique_ptr<Learner>& learner : plain_) learner->Learn(rows, labels);
    if (ensemble_) ensemble_->Amend(rows, labels);
  }

  Erosion Unlearn(const Rows& rows, Labels labels) override {
    Erosion erosion;
    for (const std::unique_ptr<Learner>& learner : plain_)
      erosion.Note(learner->Unlearn(rows, labels));
    for (std::size_t row = 0; ensemble_ && row < rows.size(); ++row) {
      if (labels.classes[row] >= 0) ensemble_->Unlearn(ExampleAt(rows, labels, row));
    }
    plain_fit_.reset();
    return erosion;
  }

  void Scale(double factor) override {
    for (const std::unique_ptr<Learner>& learner : plain_) learner->Scale(factor);
    if (ensemble_) ensemble_->Scale(factor);
    fitted_events_ *= factor;
  }

  void Regroup(const Places& classes) override {
    for (const std::unique_ptr<Learner>& learner : plain_) learner->Regroup(classes);
    if (ensemble_) ensemble_->Regroup(classes);
    classes_ = CountOf(classes);
    plain_fit_.reset();
  }

  std::unique_ptr<Scorer> Fit(Effort effort) override {
    return ensemble_ ? std::make_unique<Present>(*this, effort) : FitTogether(plain_, effort);
  }

  // Beside the experts, the plain model's parameters would mislead.
  void Describe(const Schema& schema, std::span<const double> log_priors,
                Tables& tables) const override {
    Tables plain;
    for (const std::unique_ptr<Learner>& learner : plain_)
      learner->Describe(schema, log_priors, plain);
    std::ranges::copy_if(plain, std::back_inserter(tables), [this](const Table& table) {
      return !ensemble_ || table.name == "sums" || table.name == "means" ||
             table.name == "pooled_scatter";
    });

    if (ensemble_) return ensemble_->Describe(schema, tables);
    tables.push_back({.name = "serving", .text = "lda alone"});
  }

  void Save(Arrays& arrays) const override {
    for (const std::unique_ptr<Learner>& learner : plain_) learner->Save(arrays);
    if (ensemble_) SavePart("auto/", arrays, [this](Arrays& own) { ensemble_->Save(own); });
  }

  void Load(const Schema& schema, std::size_t classes, Arrays& arrays) override {
    for (const std::unique_ptr<Learner>& learner : plain_) learner->Load(schema, classes, arrays);
    LoadPart("auto/", arrays, [&](Arrays& own) {
      if (own.all().empty()) ensemble_.reset();
      GrowEnsemble(schema, classes);
      if (ensemble_) ensemble_->Load(own);
    });
  }

 private:
  // The learner as it is at each call.
  class Present final : public Scorer {
   public:
    Present(Auto& learner, Effort effort) : learner_(learner), effort_(effort) {}

    void AddLogDensities(const Rows& rows, View<double> scores) const override {
      for (std::size_t row = 0; row < rows.size(); ++row) {
        learner_.AddLogDensity(rows.Slice(row, 1), effort_, scores[row]);
      }
    }

    void Locate(std::size_t k, std::span<double> numbers) const override {
      if (const Scorer* plain = learner_.PlainScorer(effort_)) plain->Locate(k, numbers);
    }

    [[nodiscard]] Deviance Deviate(const Rows& row, std::size_t k) const override {
      const Scorer* plain = learner_.PlainScorer(effort_);
      return plain != nullptr ? plain->Deviate(row, k) : Deviance();
    }

   private:
    Auto& learner_;
    Effort effort_;
  };

  void GrowEnsemble(const Schema& schema, std::size_t classes) {
    if (std::exchange(classes_, classes) != classes) plain_fit_.reset();
    Shape shape = schema.shape();
    shape.classes = classes;
    if (!AffordsExperts(shape)) ensemble_.reset();
    if (ensemble_) ensemble_->Grow(schema, classes);
  }

  // The experts' posterior, less the learned priors that the model will add again.
  void AddLogDensity(const Rows& row, Effort effort, std::span<double> scores) const {
    thread_local std::vector<double> logs;
    logs.resize(classes_);
    effort == Effort::kForecast ? ensemble_->Forecast(row, logs) : ensemble_->Answer(row, logs);
    kernels::AddScaled(1, logs, scores);

    const double added = estimator_ == Estimator::kShrunk ? 0.5 : kLeastWeight;
    for (std::size_t k = 0; k < classes_; ++k) logs[k] = ensemble_->weight(k) + added;
    kernels::Log(logs);
    kernels::AddScaled(-1, logs, scores);
  }

  // It is fitted only when it is asked for. Null if no feature varies.
  const Scorer* PlainScorer(Effort effort) {
    const double lag = effort == Effort::kForecast ? kPlainLag * fitted_events_ : 0;
    if (!plain_fit_ || unfitted_events_ > lag) {
      plain_fit_ = FitTogether(plain_, Effort::kExact);
      fitted_events_ += std::exchange(unfitted_events_, 0);
    }
    return plain_fit_->get();
  }

  Estimator estimator_;
  std::size_t classes_ = 0;
  Learners plain_;
  std::optional<Ensemble> ensemble_{std::in_place};  // Once it is dropped, that is for good.

  std::optional<std::unique_ptr<Scorer>> plain_fit_;
  double fitted_events_ = 0;
  double unfitted_events_ = 0;
};

}  // namespace

void MakeAuto(const Setup& setup, Learners& learners) {
  learners.push_back(std::make_unique<Auto>(setup));
}

}  // namespace efda
