// Renames, joins and drops the classes of a model.
#include "base/error.h"
#include "base/spelling.h"
#include "base/text.h"
#include "engine/model.h"

namespace efda {
namespace {

void Check(const Model& model, const ClassChanges& changes) {
  if (model.schema().numeric_label) throw Error(Cause::kInvalid, "this model's label is a number");
  const std::set<std::string> named = model.policy().UnknownClasses({});

  for (const auto& [name, target] : changes.names) {
    if (model.schema().classes().Find(name) == kNone) {
      throw Error(Cause::kNotFound, "the model has no class {}{}", Quoted(name),
                  Hint(name, model.schema().classes().texts()));
    }
    if (const auto fault = TextFault(target)) {
      throw Error(Cause::kInvalid, "the class {} {}", Quoted(target), *fault);
    }
    if (name != target && named.contains(name)) {
      throw Error(Cause::kInvalid, "the model's settings name {}; change them first", Quoted(name));
    }
  }
}

// A class that is dropped takes its share of the weight with it.
void Rename(EventLog& log, const Event& event, const ClassChanges& changes) {
  std::vector<Share> shares;
  double before = 0;
  double after = 0;
  for (const auto& [name, share] : SharesOf(event.label)) {
    before += share;
    const std::string& target = changes.Target(name);
    if (target.empty()) continue;

    after += share;
    const auto twin = std::ranges::find(shares, target, &Share::name);
    (twin != shares.end() ? *twin : shares.emplace_back(Share{target})).share += share;
  }
  if (shares.empty()) return log.Remove(event, event.received);

  for (Share& share : shares) share.share /= after;
  const std::string label = LabelOf(shares);
  Event changed = event;
  changed.label = label;
  changed.is_default = false;
  changed.weight *= after / before;
  log.Relabel(changed, event.received);
}

void RenameLabels(EventLog& log, const ClassChanges& changes) {
  for (const Event::State state : {Event::State::kLabelled, Event::State::kWaiting}) {
    log.ForEach(state, [&](const Event& event) {
      const auto is_changed = [&](const Share& share) {
        return changes.names.contains(share.name);
      };
      if (std::ranges::any_of(SharesOf(event.label), is_changed)) Rename(log, event, changes);
    });
  }
}

}  // namespace

bool Model::ChangeClasses(const ClassChanges& changes) {
  Check(*this, changes);

  Vocabulary names;
  Places classes;
  bool drops_settled = false;
  for (const std::string& name : schema_.classes().texts()) {
    const std::string& target = changes.Target(name);
    if (names.Find(target) != kNone && !changes.joins) {
      throw Error(Cause::kAlreadyExists, "there is a class {} already; merge the two instead",
                  Quoted(target));
    }
    if (!target.empty() && names.Find(target) == kNone) names.Add(target);
    drops_settled |= target.empty() && statistics_.HasSettled(classes.size());
    classes.push_back(names.Find(target));
  }

  log_.Verify(classes.size());  // So that nothing throws half way.
  RenameLabels(log_, changes);
  statistics_.NoteRegrouping();
  Regroup(classes, names.texts());
  if (names.size() == classes.size()) return true;

  // Its posteriors were of other classes.
  monitor_.scorecard.Clear();
  const bool is_exact = statistics_.all().traits().exact;
  const bool drops = std::ranges::min(classes) < 0;
  if ((drops && is_exact) ||
      statistics_.NeedsRebuild(schema_.shape(), log_.count(Event::State::kLabelled))) {
    Rebuild();
  }
  return traits().exact && !drops_settled;
}

}  // namespace efda
