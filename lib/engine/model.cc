#include "engine/model.h"

#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace efda {
namespace {

void CheckNew(const Vocabulary& vocabulary, const std::string& text, std::size_t limit) {
  if (text.empty() || TextFault(text) || vocabulary.Find(text) != kNone ||
      vocabulary.size() == limit) {
    throw Error(Cause::kInvalid, "the class or category {} is invalid, repeated or one too many",
                Quoted(text));
  }
}

}  // namespace

Model::Model(const Spec& spec) {
  Options options(std::string(FindKind(spec.kind).name), spec.settings);
  Build(spec, options);
}

void Model::Build(const Spec& spec, Options& options) {
  const Kind& kind = FindKind(spec.kind);
  for (const auto& [name, type] : spec.features) kind.Declare(name, type, schema_);
  classifier_ = kind.Make(options, schema_);
  refreshes_always_ = options.Choice("refresh", {"scheduled", "always"}) == "always";
  policy_ = Policy(options);
  options.Finish();

  spec_ = {.kind = std::string(kind.name), .settings = options.resolved()};
  for (const Feature& feature : schema_.features()) {
    spec_.features.push_back({feature.name, feature.type});
  }
  CheckPolicy(policy_);
  if (!Fits(schema_.shape())) {
    throw Error(Cause::kLimit,
                "these features would pass the limit of {} basis functions or {} MiB",
                limits::kFeatures, limits::kModelBytes / limits::kMebibyte);
  }
}

std::vector<std::string> Model::KeysOf(std::string_view kind) {
  const Spec spec{.kind = std::string(kind)};
  Options options("", {});
  Model(spec).Build(spec, options);
  return options.keys();
}

void Model::CheckPolicy(const Policy& policy) const {
  if (schema_.numeric_label && !policy.is_plain()) {
    throw Error(Cause::kInvalid,
                "priors, decision, costs, top and outputs are for classes, and "
                "this model's label is a number");
  }
  if (policy.coordinates && !FindKind(spec_.kind).projects) {
    throw Error(Cause::kInvalid, "{} has no Fisher coordinates; lda, pda, fda and mda have",
                spec_.kind);
  }
}

std::pair<Settings, Policy> Model::Changed(const Settings& changes) const {
  Settings settings = spec_.settings;
  for (const auto& [key, value] : changes) {
    if (!Policy::HasKey(key)) {
      throw Error(Cause::kInvalid, "{} cannot be changed in a model that exists; these can: {}",
                  Quoted(key), fmt::join(Policy::Keys(), ", "));
    }
    settings[key] = value;
    if (value.empty()) settings.erase(key);
  }

  Options options(spec_.kind, settings);
  Policy policy(options);
  CheckPolicy(policy);
  return {std::move(settings), std::move(policy)};
}

void Model::Set(const Settings& changes) {
  std::tie(spec_.settings, policy_) = Changed(changes);
  reporter_ = Reporter(policy_, schema_, predictor_);
  if (changes.contains("seed")) draws_ = 0;
}

Model::Model(ModelState state) : Model(state.spec) {
  const Kind& kind = FindKind(spec_.kind);
  for (const auto& [name, type] : state.later_features) kind.Declare(name, type, schema_);
  if (state.levels.size() != schema_.shape().categoricals) {
    throw Error(Cause::kInvalid, "the categories do not match the features");
  }

  for (std::size_t column = 0; column < state.levels.size(); ++column) {
    for (const std::string& level : state.levels[column]) {
      CheckNew(schema_.levels(column), level, limits::kCategories);
      schema_.AddLevel(column, level);
    }
  }
  for (const std::string& name : state.classes) {
    CheckNew(schema_.classes(), name, limits::kClasses);
    schema_.AddClass(name);
  }

  // The names themselves may take a model a little past the limit.
  if (cost().bytes > 2 * limits::kModelBytes) throw Error(Cause::kLimit, "the model is too large");
  schema_.closed = state.closed;
  schema_.dropped_categories = state.dropped_categories;
  classifier_.Load(schema_, std::move(state.statistics));
  due_ = true;
}

ModelState Model::Save() const {
  ModelState state{.spec = spec_,
                   .classes = schema_.classes().texts(),
                   .closed = schema_.closed,
                   .dropped_categories = schema_.dropped_categories,
                   .statistics = classifier_.Save()};
  for (const Feature& feature : std::span(schema_.features()).subspan(spec_.features.size())) {
    state.later_features.push_back({feature.name, feature.type});
  }
  for (std::size_t column = 0; column < schema_.shape().categoricals; ++column) {
    state.levels.push_back(schema_.levels(column).texts());
  }
  return state;
}

bool Model::Fits(const Shape& shape) const {
  return classifier_.CostAt(shape).bytes <= limits::kModelBytes;
}

// The schema may be a tile ahead of what was learned, which must not show in the schedule.
Cost Model::CostSoFar() const {
  Shape shape = schema_.shape();
  shape.classes = classifier_.classes();
  return classifier_.CostAt(shape);
}

void Model::Refresh(Effort effort) {
  predictor_ = classifier_.Fit(schema_, effort);
  reporter_ = Reporter(policy_, schema_, predictor_);
  covered_ = classifier_.learned();
  exact_ = effort == Effort::kExact;
  due_ = false;
}

Scored Model::Heading(std::span<const std::size_t> sources) const {
  const std::size_t classes = schema_.numeric_label ? 0 : classifier_.classes();
  return {.rows = sources,
          .classes = std::span(schema_.classes().texts()).first(classes),
          .probabilities = {nullptr, sources.size(), 0},
          .learned = covered_};
}

void Model::ScorePlainly(const Rows& rows, Scored scored, const Sink& sink) const {
  if (schema_.numeric_label) {
    Extra prediction{"prediction", Extra::Columns::kPrediction,
                     predictor_.Compute(Output::kPrediction, rows)};
    if (prediction.values.columns() == 0) prediction.values = Matrix(rows.size(), 2, NAN);
    scored.extras = {&prediction, 1};
    return sink(scored);
  }

  thread_local Grid<float> scratch;
  const View<float> probabilities = scratch.Reuse(rows.size(), classifier_.classes());
  const std::size_t fitted = predictor_.classes();
  predictor_.Posteriors(rows, reporter_.log_priors(), probabilities.Left(fitted));

  // A class that still waits for a costly refresh has its prior.
  if (fitted < probabilities.columns) {
    const std::vector<double> priors = classifier_.Priors();
    const double share = std::reduce(priors.data(), priors.data() + fitted);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (std::size_t k = 0; k < priors.size(); ++k) {
        float& probability = probabilities[row][k];
        probability = static_cast<float>(k < fitted ? probability * share : priors[k]);
      }
    }
  }
  scored.probabilities = probabilities;
  sink(scored);
}

void Model::Score(const Tile& tile, const Sink& sink) {
  if (tile.may_be_soft) {
    Indices firsts;
    Indices sources;
    for (std::size_t row = 0; row < tile.rows.size(); ++row) {
      if (tile.Continues(row)) continue;
      firsts.push_back(row);
      sources.push_back(tile.sources[row]);
    }
    return Score({.rows = PickedRows(tile.rows, firsts).rows(), .sources = sources}, sink);
  }

  const bool plain = policy_.is_plain();
  if (due_ || (!plain && predictor_.classes() < classifier_.classes())) {
    Refresh(refreshes_always_ ? Effort::kExact : Effort::kQuick);
  }
  if (plain) return ScorePlainly(tile.rows, Heading(tile.sources), sink);
  reporter_.Report(policy_, predictor_, tile.rows, Heading(tile.sources), draws_, sink);
}

// Where the run that starts at `first` ends: after an event that makes a refresh due or brings a
// new class, or before an unlabelled one that is to get a refresh. Counts its events in the
// schedule.
Model::RunEnd Model::FindRunEnd(const Tile& tile, std::size_t first, bool stops_at_unlabelled) {
  const std::span<const std::int32_t> classes = tile.labels.classes;
  const auto known = static_cast<std::int32_t>(classifier_.classes());
  bool stale = !IsExact();

  for (std::size_t row = first; row < classes.size(); ++row) {
    std::int32_t k = classes[row];
    if (k == kNone) {
      if (stale && stops_at_unlabelled) return {row, false};
      continue;
    }

    for (; tile.Continues(row + 1); ++row) k = std::max(k, classes[row + 1]);
    stale = true;
    const bool due = schedule_.Count(static_cast<std::size_t>(k)) || refreshes_always_;
    if (due || k >= known) return {row + 1, due};
  }
  return {classes.size(), false};
}

// Cuts the tile into runs that share their parameters. Each is scored, then learned.
void Model::ApplyTile(const Tile& tile, const Sink& sink) {
  for (std::size_t first = 0; first < tile.rows.size();) {
    if (sink && tile.labels.classes[first] == kNone && !IsExact() && allowance_.Affords()) {
      Refresh(Effort::kExact);
      allowance_.Spend(CostSoFar());
    }

    const auto [end, due] = FindRunEnd(tile, first, sink && allowance_.Affords());
    const Tile run = tile.Slice(first, end - first);
    if (sink) Score(run, sink);
    classifier_.Learn(schema_, run);
    if (due) {
      due_ = true;
      schedule_.Restart(classifier_, CostSoFar());
    }
    first = end;
  }
}

Applied Model::Apply(const Batch& batch, Time now, const Sink& sink) {
  Encoder encoder(batch, schema_, [this](const Shape& shape) { return Fits(shape); });
  allowance_.Earn(now, batch.rows, cost());

  Applied applied;
  const std::uint64_t before = classifier_.learned();
  for (std::size_t features = schema_.features().size();
       const std::optional<Tile> tile = encoder.Next(applied.refusals);) {
    if (std::exchange(features, schema_.features().size()) != features) schedule_ = {};
    ApplyTile(*tile, sink);
  }

  applied.learned = classifier_.learned() - before;
  if (applied.learned > 0) allowance_.NoteLabels(now);
  return applied;
}

Applied Model::Predict(const Batch& batch, const Sink& sink, const Query& query) {
  const Policy policy = query.settings.empty() ? policy_ : Changed(query.settings).second;
  if (!query.settings.empty()) {
    // A class that the model's own policy names may yet arrive, but not for this request.
    const std::set<std::string> awaited = UnknownClasses();
    for (const std::string& name : policy.UnknownClasses(schema_.classes())) {
      if (!awaited.contains(name))
        throw Error(Cause::kInvalid, "the model has no class {}", Quoted(name));
    }
  }

  Encoder encoder(batch, schema_, nullptr);
  if (!IsExact()) Refresh(Effort::kExact);

  const Reporter reporter(policy, schema_, predictor_);
  std::uint64_t own_draws = query.first_draw.value_or(0);

  Applied applied;
  while (const std::optional<Tile> tile = encoder.Next(applied.refusals)) {
    if (tile->rows.size() == 0) continue;
    if (policy.is_plain() && policy_.is_plain()) {
      ScorePlainly(tile->rows, Heading(tile->sources), sink);
    } else {
      reporter.Report(policy, predictor_, tile->rows, Heading(tile->sources),
                      query.first_draw ? own_draws : draws_, sink);
    }
  }
  return applied;
}

}  // namespace efda
