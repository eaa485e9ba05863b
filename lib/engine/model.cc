#include "engine/model.h"

#include <numeric>
#include <utility>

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

Model::Model(const Spec& spec)
    : Model(spec, FindKind(spec.kind),
            Options(std::string(FindKind(spec.kind).name), spec.settings)) {}

Model::Model(const Spec& spec, const Kind& kind, Options options)
    : classifier_(kind.Make(options)),
      refreshes_always_(options.Choice("refresh", {"scheduled", "always"}) == "always") {
  options.Finish();
  for (const auto& [name, type] : spec.features) kind.Declare(name, type, schema_);

  spec_ = {.kind = std::string(kind.name), .settings = options.resolved()};
  for (const Feature& feature : schema_.features()) {
    spec_.features.push_back({feature.name, feature.type});
  }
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
  predictor_ = classifier_.Fit(effort);
  covered_ = classifier_.learned();
  exact_ = effort == Effort::kExact;
  due_ = false;
}

void Model::Score(const Rows& rows, std::span<const std::size_t> sources, const Sink& sink) {
  if (due_) Refresh(refreshes_always_ ? Effort::kExact : Effort::kQuick);

  thread_local Grid<float> scratch;
  const View<float> probabilities = scratch.Reuse(rows.size(), classifier_.classes());
  const std::size_t fitted = predictor_.classes();
  predictor_.Posteriors(rows, probabilities.Left(fitted));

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

  const std::span<const std::string> classes = schema_.classes().texts();
  sink({sources, classes.first(probabilities.columns), probabilities, covered_});
}

// Cuts the tile into runs that share their parameters. Each is scored, then learned.
void Model::ApplyTile(const Tile& tile, const Sink& sink) {
  const std::span<const std::int32_t> classes = tile.labels.classes;

  for (std::size_t first = 0, end = 0; first < classes.size(); first = end) {
    if (sink && classes[first] == kNone && !IsExact() && allowance_.Affords()) {
      Refresh(Effort::kExact);
      allowance_.Spend(CostSoFar());
    }

    const bool stops_at_unlabelled = sink && allowance_.Affords();
    const auto known = static_cast<std::int32_t>(classifier_.classes());
    bool stale = !IsExact();
    bool due = false;
    for (bool is_new = false; end < classes.size() && !due && !is_new; ++end) {
      if (classes[end] == kNone) {
        if (stale && stops_at_unlabelled) break;
        continue;
      }
      stale = true;
      is_new = classes[end] == known;
      due = schedule_.Count(static_cast<std::size_t>(classes[end])) || refreshes_always_;
    }

    const Rows rows = tile.rows.Slice(first, end - first);
    if (sink) Score(rows, tile.sources.subspan(first, end - first), sink);
    classifier_.Learn(schema_, rows, tile.labels.Rows(first, end - first));
    if (due) {
      due_ = true;
      schedule_.Restart(classifier_, CostSoFar());
    }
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

Applied Model::Predict(const Batch& batch, const Sink& sink) {
  Encoder encoder(batch, schema_, nullptr);
  if (!IsExact()) Refresh(Effort::kExact);

  Applied applied;
  while (const std::optional<Tile> tile = encoder.Next(applied.refusals)) {
    if (tile->rows.size() > 0) Score(tile->rows, tile->sources, sink);
  }
  return applied;
}

}  // namespace efda
