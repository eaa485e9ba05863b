// The kind `auto`. README.md, beside this file, has the method.
#include <numeric>

#include "learn/auto/champion_challenger.h"
#include "learn/auto/migration.h"
#include "learn/auto/temporal/temporal_model.h"

#include "learn/auto/tokens/token_model.h"
#include "learn/marginals.h"
#include "learn/online_classifier.h"

namespace efda {
namespace {

// Parameters may lack this share of the labelled events, up to so many: fewer while the order of
// events matters.
constexpr double kLag = 1.0 / 64;
constexpr double kLongestLag = 256;
constexpr double kLongestTemporalLag = 32;

// Each of a class's first few events ends a run.
constexpr double kFirstEvents = 4;

// Tokens that first come after so many events must prove themselves.
constexpr double kLateEvents = 32;

// Each number's family, as the kind efda finds it in a sample.
void DescribeFamilies(Schema schema, Examples examples, Tables& tables) {
  const Shape& shape = schema.shape();
  constexpr std::size_t kMostFits = 1024;
  if (examples.size() == 0 || shape.numbers * shape.classes > kMostFits) return;

  Classifier families = MakeClassifier("efda", schema);
  examples.Widen(shape);
  families.Learn(schema, examples.tile());

  std::vector<std::string> names;
  for (const std::int32_t k : families.names())
    names.push_back(schema.classes().texts()[static_cast<std::size_t>(k)]);
  schema.SetClasses(names);
  std::ranges::copy_if(
      families.Describe(schema, families.Priors()), std::back_inserter(tables),
      [&](const Table& table) {
        const Feature* feature = schema.Find(table.feature);
        return feature != nullptr && feature->numeric() &&
               (table.name == "family" || table.name == "sums" || table.name == "parameters");
      });
}

// Of the experts that are at work.
Table WeightsOf(const Stacking& stacking) {
  Indices used;
  std::vector<std::string> names;
  const Matrix weights = Transposed(stacking.weights);
  for (std::size_t i = 0; i < weights.rows(); ++i) {
    if (kernels::AbsoluteSum(weights[i]) == 0) continue;
    used.push_back(i);
    names.emplace_back(StackerInputs()[i].output.name);
  }
  return {"expert_weights",
          {},
          std::move(names),
          {"new", "incomplete", "repeated", "unfamiliar"},
          PickRows(weights.view(), used)};
}

class Auto final : public OnlineClassifier {
 public:
  explicit Auto(const Forgetting& forgetting) : forgetting_(forgetting), ensembles_(forgetting) {}

  // It has a second set of statistics, a sample, and what is fitted to that.
  [[nodiscard]] Cost CostAt(const Shape& shape) const override {
    const auto d = static_cast<double>(shape.numbers);
    const auto k = static_cast<double>(shape.classes);
    const auto levels = static_cast<double>(shape.levels);
    return {.bytes = 8e6 + 16'384 * (d + static_cast<double>(shape.categoricals)) + 12 * d * d +
                     k * (2e4 + 40 * d + 16 * levels) +
                     static_cast<double>(tokens_ ? tokens_->nominal_bytes() : 0),
            .event_ns = 1000 + 20 * k + 0.05 * d * (d + k)};
  }

  [[nodiscard]] std::size_t RunEnd(const Tile& tile, std::size_t first) const override {
    for (std::size_t row = first, lag = lag_; row < tile.rows.size(); ++row) {
      const std::int32_t k = tile.labels.classes[row];
      if (k < 0) continue;
      lag += tile.Continues(row) ? 0 : 1;
      if (lag >= longest_lag_ || IsAmongFirst(k)) return row + 1;
    }
    return tile.rows.size();
  }

  Matrix Serve(const Schema& schema, const Tile& run, Effort effort) override {
    Matrix densities(run.rows.size(), classes_);
    Grid<float> of_levels;
    if (tokens_) {
      of_levels = {RecentLevels::kOutputs * classes_, InWholeGroups(run.rows.size())};
      tokens_->Serve(run, Standard(schema, effort), densities.view(), of_levels.view());
    } else {
      StandardDensities(schema, run.rows, effort, densities.view());
    }
    if (!temporal_.is_active()) {
      temporal_.Pass(run, stream_.position);
      return densities;
    }

    Matrix storage;
    Ensemble& champion = ensembles_.champion();
    temporal_.Serve(
        schema, run,
        temporal_.uses_rows() ? champion.Fit(schema).ranges().Masked(run.rows, storage) : run.rows,
        stream_.position, champion.stream_priors(), of_levels, densities.view());
    return densities;
  }

  void Learn(const Schema& schema, const Tile& run) override {
    const double position = stream_.position;
    const bool is_due = Count(run);
    if (std::ranges::max(run.labels.classes) == kNone) return;

    if (!tokens_ && !run.rows.tokens.empty()) tokens_.emplace(forgetting_, OutsetOfTokens(schema));
    if (tokens_) tokens_->Learn(run, Standard(schema));
    ensembles_.Learn(schema, run, position);
    temporal_.Learn(run, position);
    if (is_due || (tokens_ && !tokens_->is_fitted())) Refresh(schema);
  }

  void Refresh(const Schema& schema) override {
    Scope scope{schema, schema.shape()};
    scope.shape.classes = classes_;
    scope.shape.levels = std::reduce(levels_.begin(), levels_.end());

    ensembles_.Refresh(scope, stream_, temporal_.Independence());
    const Ensemble& champion = ensembles_.champion();

    if (classes_ == 0) tokens_.reset();
    if (tokens_)
      tokens_->Refresh(champion.stream_priors(), ensembles_.whole().shares().events(),
                       Standard(schema));
    ensembles_.SetAsleep(tokens_ && tokens_->is_standard_asleep());
    temporal_.Refresh(scope.shape, champion.stream_priors(), stream_.position,
                      champion.shares().LongestDelay(), ensembles_.is_drifting(),
                      tokens_ ? tokens_->recent().Agreement() : 0);

    const double events = ensembles_.FewestEvents();
    const double lag = temporal_.uses_rows()
                           ? std::min(std::sqrt(events) * 0.25, kLongestTemporalLag)
                           : std::max(std::sqrt(events) * 0.7, kLag * events);
    longest_lag_ = static_cast<std::size_t>(std::clamp(lag, 1.0, kLongestLag));
    lag_ = 0;
  }

  [[nodiscard]] std::uint64_t lag() const override { return lag_; }

  void Unlearn(const Schema& schema, const Tile& tile) override {
    if (tokens_) tokens_->Unlearn(tile, Standard(schema));
    ensembles_.Unlearn(schema, tile);
    temporal_.Unlearn(tile);
    Refresh(schema);
  }

  void Forget(std::span<const Stamp> stamps) override { temporal_.Forget(stamps); }

  // What rests on the sequence of labels starts again.
  void Regroup(const Schema& schema, const Places& classes) override {
    classes_ = CountOf(classes);
    ensembles_.Regroup(schema, classes);
    if (tokens_) tokens_->Regroup(classes);
    temporal_ = {};
    Refresh(schema);
  }

  Predictor Fit(const Schema& schema, Effort effort) override {
    std::vector<std::unique_ptr<Scorer>> scorers;
    if (classes_ > 1) scorers.push_back(std::make_unique<Steady>(*this, schema, effort));
    return {ensembles_.champion().Priors(stream_, effort), std::move(scorers)};
  }

  void Describe(const Schema& schema, Tables& tables) override {
    if (classes_ == 0) return;

    Ensemble& champion = ensembles_.champion();
    tables.push_back(WeightsOf(champion.stacking()));
    if (tokens_) tokens_->Describe(tables);
    if (temporal_.is_active()) tables.push_back(temporal_.Describe());
    tables.push_back(ensembles_.Describe());
    champion.Fit(schema).columns().Describe(schema, tables);

    StratifiedSample sample = ensembles_.whole().sample();
    sample.Cancel();
    DescribeFamilies(schema, sample.Inflated(), tables);
  }

  void ReplaceMarginals(const Schema& schema, Marginals& marginals) override {
    StratifiedSample sample = ensembles_.whole().sample();
    sample.Cancel();
    Examples examples = sample.Inflated();
    examples.Widen(schema.shape());

    Indices all(examples.size());
    std::iota(all.begin(), all.end(), 0);
    const Labels labels = examples.labels();
    marginals.sample = {PickRows(examples.rows().numbers, all),
                        {labels.classes.begin(), labels.classes.end()},
                        {labels.weights.begin(), labels.weights.end()}};
    marginals.numbers.clear();
    marginals.direction_shares.clear();
  }

  void Save(const Schema& schema, Arrays& learned, Arrays& served) override {
    Store(Archive::Direction::kSave, schema, learned, served);
  }

  void Load(const Schema& schema, Arrays& learned, Arrays& served) override {
    classes_ = schema.shape().classes;
    for (std::size_t j = 0; j < schema.shape().categoricals; ++j)
      levels_.push_back(schema.levels(j).size());

    if (learned.Has("online/progress"))
      return Store(Archive::Direction::kLoad, schema, learned, served);

    Migrated old = MigrateFormat1(schema, forgetting_, learned, served);
    stream_.position = old.position;
    ensembles_.Adopt(schema, std::move(old.whole), std::move(old.successor), old.position);
    Refresh(schema);
  }

  [[nodiscard]] std::size_t bytes() const override {
    return sizeof(Auto) + HeapBytes(ensembles_, tokens_, temporal_, levels_);
  }

 private:
  // The answer that does not depend on the order of events.
  class Steady final : public Scorer {
   public:
    Steady(Auto& owner, const Schema& schema, Effort effort)
        : owner_(owner), schema_(schema), effort_(effort) {}

    void AddLogDensities(const Rows& rows, View<double> scores) const override {
      if (!owner_.tokens_) return owner_.StandardDensities(schema_, rows, effort_, scores);
      owner_.tokens_->LogDensities(rows, owner_.Standard(schema_, effort_), scores);
    }

    bool Explain(const Rows& row, Contest contest, Evidence& evidence) const override {
      if (owner_.tokens_)
        owner_.tokens_->Explain(row, owner_.Standard(schema_), contest, evidence.of_tokens);
      return false;
    }

    void Locate(std::size_t k, std::span<double> numbers) const override {
      owner_.ensembles_.champion().Locate(schema_, k, numbers);
    }

    [[nodiscard]] Deviance Deviate(const Rows& row, std::size_t /*k*/) const override {
      return owner_.ensembles_.champion().Deviate(schema_, row, effort_);
    }

    [[nodiscard]] std::size_t bytes() const override { return 0; }

   private:
    Auto& owner_;
    const Schema& schema_;
    Effort effort_;
  };

  void Store(Archive::Direction direction, const Schema& schema, Arrays& learned, Arrays& served) {
    const Archive archive(direction, learned, "online/");
    archive.Scalars("progress", stream_.position, stream_.pending, lag_, longest_lag_);
    archive.Require(static_cast<double>(longest_lag_) <= kLongestLag);
    ensembles_.Store(archive, schema);
    if (archive.loads() && archive.Has("tokens/weights"))
      tokens_.emplace(forgetting_, OutsetOfTokens(schema));
    if (tokens_) tokens_->Store(archive.Part("tokens"), classes_);
    temporal_.Store({direction, served, "online/"}, schema);
  }

  void StandardDensities(const Schema& schema, const Rows& rows, Effort effort,
                         View<double> densities) {
    if (densities.columns > 1) ensembles_.LogDensities(schema, rows, stream_, effort, densities);
  }

  TokenModel::Standard Standard(const Schema& schema, Effort effort = Effort::kQuick) {
    return {schema.shape().numbers,
            [this, &schema] {
              Ensemble& champion = ensembles_.champion();
              return champion.followed() > 0 ? &champion.Fit(schema) : nullptr;
            },
            [this, &schema, effort](const Rows& rows, View<double> densities) {
              StandardDensities(schema, rows, effort, densities);
            }};
  }

  [[nodiscard]] TokenStacker::Outset OutsetOfTokens(const Schema& schema) const {
    using enum TokenStacker::Outset;
    if (ensembles_.whole().shares().events() > kLateEvents) return kLate;
    return schema.shape().bags > 0 ? kWithBags : kWithoutBags;
  }

  [[nodiscard]] bool IsAmongFirst(std::int32_t k) const {
    return ensembles_.whole().shares().events(static_cast<std::size_t>(k)) < kFirstEvents;
  }

  // Moves the stream on by a run. True if a refresh is due after it.
  bool Count(const Tile& run) {
    bool has_first = false;
    levels_.resize(run.rows.levels.columns);
    for (std::size_t row = 0; row < run.rows.size(); ++row) {
      const std::int32_t k = run.labels.classes[row];
      const bool is_new = run.stamps[row].position > stream_.position;
      stream_.position = std::max(stream_.position, run.stamps[row].position);
      if (k < 0) {
        stream_.pending += is_new ? 1 : 0;
        continue;
      }

      has_first |= IsAmongFirst(k);
      classes_ = std::max(classes_, static_cast<std::size_t>(k) + 1);
      for (std::size_t j = 0; const std::int32_t level : run.rows.levels[row]) {
        levels_[j] = std::max(levels_[j], static_cast<std::size_t>(std::max(level + 1, 0)));
        ++j;
      }

      if (run.Continues(row)) continue;
      ++lag_;
      if (!is_new && !run.corrects) stream_.pending = std::max(stream_.pending - 1, 0.0);
    }
    return has_first || lag_ >= longest_lag_;
  }

  Forgetting forgetting_;
  ChampionChallenger ensembles_;
  std::optional<TokenModel> tokens_;  // From the first labelled event that has a token.

  TemporalModel temporal_;

  Progress stream_;
  std::size_t classes_ = 0;
  Indices levels_;  // Of each categorical feature.
  std::size_t lag_ = 0;
  std::size_t longest_lag_ = 1;
};

}  // namespace

std::unique_ptr<OnlineClassifier> MakeAuto(const Forgetting& forgetting) {
  return std::make_unique<Auto>(forgetting);
}

}  // namespace efda
