#include "engine/model.h"

#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/spelling.h"
#include "base/text.h"
#include "engine/apply/applier.h"
#include "learn/marginals.h"

namespace efda {
namespace {

void CheckNew(const Vocabulary& vocabulary, const std::string& text, std::size_t limit) {
  if (TextFault(text) || vocabulary.Find(text) != kNone || vocabulary.size() == limit) {
    throw Error(Cause::kInvalid, "the class or category {} is invalid, repeated or one too many",
                Quoted(text));
  }
}

Classifier MakeClassifier(const Spec& spec, Options& options, Schema& schema) {
  const Kind& kind = FindKind(spec.kind);
  for (const auto& [name, type] : spec.features) kind.Declare(name, type, schema);
  return kind.Make(options, schema);
}

// The batch with each class under the spelling that came first. Nothing if it is so already.
std::optional<Batch> Respelt(const Batch& batch, const Vocabulary& classes) {
  std::optional<Batch> respelt;
  Vocabulary fresh;
  const auto first_spelling = [&](const std::string& name) -> const std::string& {
    if (const std::int32_t k = classes.FindSpelling(name); k != kNone) {
      return classes.texts()[static_cast<std::size_t>(k)];
    }
    const std::int32_t k = fresh.FindSpelling(name);
    return fresh.texts()[static_cast<std::size_t>(k != kNone ? k : fresh.Add(name))];
  };

  const auto respell = [&](auto names_of) {
    for (std::size_t i = 0; const std::string& name : names_of(batch)) {
      if (const std::string& first = first_spelling(name); first != name) {
        names_of(respelt ? *respelt : respelt.emplace(batch))[i] = first;
      }
      ++i;
    }
  };
  respell([](auto& events) -> auto& { return events.labels.values; });
  respell([](auto& events) -> auto& { return events.soft_classes; });
  return respelt;
}

// A level that was erased has no name.
void DropErasedLevels(Table& table) {
  const auto named = [](std::vector<std::string>& names) {
    Indices kept;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (!names[i].empty()) kept.push_back(i);
    }
    std::erase(names, "");
    return kept;
  };
  if (std::ranges::count(table.rows, "") > 0)
    table.values = PickRows(table.values.view(), named(table.rows));
  if (std::ranges::count(table.columns, "") > 0) {
    table.values = PickColumns(table.values, named(table.columns));
  }
}

}  // namespace

// Replayed events are encoded where nothing may throw.
void Model::CheckLayouts(const LogState& log, const Schema& schema, std::size_t classes) {
  for (const auto& [number, layout] : log.layouts) {
    Batch batch{.rows = 1, .names = layout.columns.numbers};
    batch.numbers.Resize(batch.names.size());
    for (const std::string& name : layout.columns.categories) {
      batch.categories.push_back(TextColumn::Of({""}, name));
    }
    batch.Check();
    const Binding binding(batch, schema);
    if (layout.classes && CountOf(*layout.classes) > classes) {
      throw Error(Cause::kInvalid, "remembered events have a class that the model lacks");
    }
  }
}

Model::Model(const Spec& spec) {
  Options options(std::string(FindKind(spec.kind).name), spec.settings);
  Build(spec, options);
}

void Model::Build(const Spec& spec, Options& options) {
  MakeClassifier(spec, options, schema_);
  schema_.may_close = !spec.features.empty();
  forecaster_.refreshes_always = options.Choice("refresh", {"scheduled", "always"}) == "always";
  policy_ = Policy(options);
  options.Finish();

  spec_ = {.kind = std::string(FindKind(spec.kind).name), .settings = options.resolved()};
  for (const Feature& feature : schema().features()) {
    spec_.features.push_back({feature.name, feature.type});
  }
  statistics_ = Statistics([resolved = spec_] {
    Options settings("", resolved.settings);
    Schema declared;
    return MakeClassifier(resolved, settings, declared);
  });
  if (OnlineMaker* make = FindKind(spec.kind).make_online) {
    online_ = make(classifier().forgetting());
  }

  CheckPolicy(policy());
  CheckFits(schema().shape());
}

Traits Model::traits() const {
  if (!online_) return classifier().traits();
  return {.exact = false, .merges = false, .holds_rows = classifier().classes() > 0};
}

// A name is kept in a list and in an index.
std::size_t Model::memory_bytes() const {
  constexpr std::size_t kNameBytes = 96;
  constexpr std::size_t kWatchBytes = 256;
  const Shape& shape = schema_.shape();
  const std::size_t features = schema_.features().size();
  return sizeof(Model) +
         HeapBytes(statistics_, online_, forecaster_, monitor_.scorecard, monitor_.cohorts,
                   monitor_.flagger, level_counts_, deadlines_) +
         log_.index_bytes() + 2 * shape.text_bytes + kWatchBytes * features +
         kNameBytes * (features + shape.classes + shape.levels);
}

Cost Model::CostAt(const Shape& shape) const {
  Cost cost = classifier().CostAt(shape);
  if (online_) cost += online_->CostAt(shape);
  return cost;
}

// A shard has statistics and no parameters.
bool Model::Fits(const Shape& shape, std::size_t shards) const {
  const double copies = 1 + static_cast<double>(shards - std::min<std::size_t>(shards, 1)) / 2;
  return copies * CostAt(shape).bytes <= static_cast<double>(quota_.model_bytes);
}

void Model::CheckFits(const Shape& shape) const {
  if (Fits(shape, statistics().shards().size())) return;
  throw Error(Cause::kLimit, "these features would pass the limit of {} basis functions or {} MiB",
              limits::kFeatures, quota_.model_bytes / limits::kMebibyte);
}

std::vector<std::string> Model::KeysOf(std::string_view kind) {
  const Spec spec{.kind = std::string(kind)};
  Options options("", {});
  Model(spec).Build(spec, options);
  return options.keys();
}

void Model::CheckPolicy(const Policy& policy) const {
  if (schema().numeric_label && (!policy.is_plain() || !policy.default_label.empty())) {
    throw Error(Cause::kInvalid,
                "default labels, priors, decisions, abstention, recalibration, top and outputs are "
                "for classes, "
                "and this model's label is a number");
  }
  if (policy.coordinates && !FindKind(spec().kind).projects) {
    throw Error(Cause::kInvalid, "{} has no Fisher coordinates; these have: {}", spec().kind,
                KindsWith(&Kind::projects));
  }
}

std::pair<Settings, Policy> Model::Changed(const Settings& changes) const {
  Settings settings = spec().settings;
  for (const auto& [key, value] : changes) {
    if (!Policy::HasKey(key)) {
      throw Error(Cause::kInvalid, "{} cannot be changed in a model that exists; these can: {}",
                  Quoted(key), fmt::join(Policy::Keys(), ", "));
    }
    settings[key] = value;
    if (value.empty()) settings.erase(key);
  }

  Options options(spec().kind, settings);
  Policy policy(options);
  CheckPolicy(policy);
  return {std::move(settings), std::move(policy)};
}

void Model::Set(const Settings& changes) {
  const std::string flagged = policy_.flagged;
  std::tie(spec_.settings, policy_) = Changed(changes);
  if (policy_.flagged != flagged) monitor_.flagger = {};
  if (policy_.default_label.empty()) deadlines_ = {};
  forecaster_.NotePolicy(subject());
  if (changes.contains("seed")) forecaster_.RestartDraws();
  needs_checkpoint_ = true;
}

void Model::AddFeatures(const std::vector<Spec::Declaration>& features) {
  Schema wider = schema();
  for (const auto& [name, type] : features) {
    if (wider.Find(name) != nullptr) {
      throw Error(Cause::kAlreadyExists, "the model has a feature {} already", Quoted(name));
    }
    FindKind(spec().kind).Declare(name, type, wider);
    if (IsJoint(wider.features().back().type)) {
      throw Error(Cause::kInvalid, "feature {}: a block or a group can only be declared at create",
                  Quoted(name));
    }
  }
  CheckFits(wider.shape());

  schema_ = std::move(wider);
  statistics_.Widen(schema());
  forecaster_.Reset();
  needs_checkpoint_ = true;
}

void Model::Reset() {
  Model fresh(spec());
  fresh.statistics_.Succeed(statistics());
  fresh.quota_ = quota_;
  *this = std::move(fresh);
}

void Model::Fork() {
  if (classifier().traits().merges) {
    const std::size_t unlabelled = log_.size() - log_.count(Event::State::kLabelled);
    log_.Trim({unlabelled, SIZE_MAX, -HUGE_VAL}, [](const Event&) {});
    statistics_.SettleAll();
  }
  statistics_.Fork(schema());
  needs_checkpoint_ = true;
}

void Model::LoadSchema(const ModelState& state) {
  Schema& schema = schema_;
  for (const auto& [name, type] : state.later_features)
    FindKind(spec().kind).Declare(name, type, schema);
  if (state.levels.size() != schema.shape().categoricals) {
    throw Error(Cause::kInvalid, "the categories do not match the features");
  }

  for (std::size_t column = 0; column < state.levels.size(); ++column) {
    for (const std::string& level : state.levels[column]) {
      CheckNew(schema.levels(column), level, limits::kCategories);
      const auto place = static_cast<std::size_t>(schema.AddLevel(column, level));
      if (level.empty()) schema.EraseLevel(column, place);
    }
  }
  for (const std::string& name : state.classes) {
    if (name.empty()) throw Error(Cause::kInvalid, "a class has no name");
    CheckNew(schema.classes(), name, limits::kClasses);
    schema.AddClass(name);
  }

  // The names themselves may take a model a little past the limit.
  if (cost().bytes > 2 * limits::kModelBytes) throw Error(Cause::kLimit, "the model is too large");
  schema.closed = state.closed;
  schema.infers_types = state.infers_types;
  schema.dropped_categories = state.dropped_categories;
  schema.may_close = state.may_close;
}

void Model::Load(ModelState& state, bool with_settled) {
  LoadSchema(state);
  if (online_) online_->Load(schema(), state.statistics, state.monitor);
  statistics_.Load(schema(), state.shards, with_settled, std::move(state.statistics));
  monitor_.Load(schema().shape(), state.monitor);
  timeline_.Load(state.monitor);
  level_counts_.Load(schema(), state.monitor);
  forecaster_.Reset();
}

Model::Model(ModelState state, LogContents contents) : Model(state.spec) {
  if (state.log) log_ = EventLog(std::move(*state.log), contents);
  Load(state, log_.count(Event::State::kLabelled) > 0);
  CheckLayouts(log_.state(), schema(), schema().classes().size());

  needs_checkpoint_ = false;
  if (state.log) Applier::Recover(*this, contents);
}

ModelState Model::Save(Extent extent) const {
  const std::size_t labelled = extent == Extent::kWithLog ? log_.count(Event::State::kLabelled) : 0;
  ModelState state = SaveParts(labelled > 0);
  if (extent == Extent::kWithLog) state.log = log_.state();
  state.labelled = labelled;
  return state;
}

ModelState Model::SaveParts(bool with_settled) const {
  ModelState state{.spec = spec(),
                   .classes = schema().classes().texts(),
                   .may_close = schema().may_close,
                   .closed = schema().closed,
                   .infers_types = schema().infers_types,
                   .dropped_categories = schema().dropped_categories,
                   .shards = statistics().Names(),
                   .statistics = statistics().Save(with_settled)};
  for (const Feature& feature : std::span(schema().features()).subspan(spec().features.size())) {
    state.later_features.push_back({feature.name, feature.type});
  }
  for (std::size_t column = 0; column < schema().shape().categoricals; ++column) {
    state.levels.push_back(schema().levels(column).texts());
  }

  if (online_) online_->Save(schema(), state.statistics, state.monitor);
  monitor().Save(state.monitor);
  timeline_.Save(state.monitor);
  level_counts_.Save(schema(), state.monitor);
  return state;
}

// Beside an online classifier, the parameters of the statistics would mislead.
Tables Model::Describe() const {
  Tables tables = classifier().Describe(schema(), Priors());
  if (online_) {
    std::erase_if(tables, [](const Table& table) {
      return table.name != "sums" && table.name != "means" && table.name != "pooled_scatter";
    });
    online_->Describe(schema(), tables);
  }
  std::ranges::for_each(tables, DropErasedLevels);
  return tables;
}

Marginals Model::DescribeMarginals() const {
  Marginals marginals;
  classifier().AddMarginals(marginals);
  if (online_ && classifier().classes() > 0) online_->ReplaceMarginals(schema(), marginals);
  return marginals;
}

Served Model::ServedOf(const Event& event, std::vector<float>& storage) const {
  std::string_view bytes = event.served;
  Served served = Served::Take(bytes, storage);
  const Layout& layout = log_.layout(event);
  if (layout.classes) served.classes = &*layout.classes;
  return served;
}

ModelState Model::Checkpoint() {
  log_.Compact();
  retracted_.clear();
  needs_checkpoint_ = false;
  return Save();
}

bool Model::Expire(Time now) {
  constexpr std::size_t kMostLabels = 262'144;
  const bool has_labelled = Applier::Follow(*this, now, kMostLabels, nullptr);
  const std::size_t before = log_.size();
  Trim(Seconds(now));
  if (log_.size() == 0) statistics_.SettleAll();
  return has_labelled || log_.size() < before;
}

double Model::NextExpiry() const {
  if (log_.size() == 0) return HUGE_VAL;
  if (is_behind_deadlines_ && !policy_.default_label.empty()) return 0;
  return std::min(log_.earliest_received() + policy_.retention.seconds,
                  deadlines_.earliest_received() + policy_.label_deadline);
}

void Model::CheckColumns(const Batch& batch) const {
  if (policy().retention.events == 0 && !batch.ids.absent() && !batch.has_features() &&
      !batch.retracts) {
    throw Error(Cause::kInvalid, "labels by id, for a model with memory_events=0");
  }
  const Binding binding(batch, schema());
}

Applied Model::Apply(const Batch& batch, Time now, const Sink& sink, const ApplyOptions& options) {
  const std::optional<Batch> respelt =
      schema().numeric_label ? std::nullopt : Respelt(batch, schema().classes());
  Applier applier(*this, now, sink, options);
  applier.Apply(respelt ? *respelt : batch);
  Applied applied = std::move(applier).Finish();
  Applier::Follow(*this, now, 16'384 + 4 * batch.rows, &applied.alarms);
  return applied;
}

Applied Model::Predict(const Batch& batch, const Sink& sink, const Query& query) {
  std::optional<Policy> own;
  if (!query.settings.empty()) own = Changed(query.settings).second;
  const Policy& policy = own ? *own : policy_;
  if (own) {
    // A class that the model's own policy names may yet arrive, but not for this request.
    const std::set<std::string> awaited = UnknownClasses();
    for (const std::string& name : policy.UnknownClasses(schema().classes())) {
      if (awaited.contains(name)) continue;
      throw Error(Cause::kInvalid, "the model has no class {}{}", Quoted(name),
                  Hint(name, schema().classes().texts()));
    }
  }

  Encoder encoder(batch, schema_, nullptr);
  if (policy.explanation) encoder.NameTokens();
  std::optional<std::uint64_t> draws = query.first_draw;
  Applied applied;
  while (const std::optional<Tile> tile = encoder.Next(applied.refusals)) {
    if (tile->rows.size() == 0) continue;
    forecaster_.Predict(subject(), policy, *tile, draws ? &*draws : nullptr, sink);
  }
  return applied;
}

}  // namespace efda
