#include "learn/auto/succession.h"

#include <utility>

#include "learn/auto/stored.h"

namespace efda {
namespace {

// In nats. One event can count for no more.
constexpr double kLargestLoss = 5;
constexpr double kSuspectNats = 20;
constexpr double kAlarmNats = 60;
constexpr double kLeadNats = 40;

// A loss above the mean by these, in nats and as a share of it, is put down to chance.
constexpr double kSlackNats = 0.01;
constexpr double kSlackShare = 0.05;

// In events. The mean loss means nothing before the first few.
constexpr double kFirstEvents = 200;
constexpr double kLongestMemory = 50'000;

// A challenger has so many rows to take the lead, and gives way to a newer one after the first few.
constexpr std::size_t kTrialRows = 8192;
constexpr std::size_t kSafeRows = 2048;

// Until a challenger has so many, the recent rows may know more than any panel.
constexpr std::size_t kYoungRows = 1024;

constexpr std::size_t kRowsBetweenComparisons = 512;

std::string PrefixOf(Succession::Role role) { return Succession::RoleNames()[role] + "/"; }

}  // namespace

void Succession::Grow(const Schema& schema, std::size_t classes) {
  if (!panels_[kWhole]) panels_[kWhole] = std::make_unique<Panel>(schema, classes);
  ForEach([&](Role /*role*/, Panel& panel) { panel.Grow(schema, classes); });
}

Succession::Role Succession::RoleFor(const Rows& row) const {
  if (leader() == kWhole) return kWhole;
  return panels_[kSuccessor]->extent().Lacks(row, panels_[kWhole]->extent()) ? kWhole : kSuccessor;
}

bool Succession::SuspectsChange() const {
  const Panel* challenger = panel(kChallenger);
  return std::max(figures_[kRise], figures_[kLag]) >= kSuspectNats ||
         (challenger != nullptr && challenger->rows() < kYoungRows);
}

void Succession::Accumulate(Figure sum, double difference) {
  figures_[sum] = std::max(figures_[sum] + difference, 0.0);
}

void Succession::Watch(const Losses& losses, double recent_loss, double weight) {
  const auto capped = [](double loss) { return std::clamp(loss, 0.0, kLargestLoss); };
  const double loss = capped(losses[leader()]);
  const double watched = figures_[kWatched] += weight;
  double& mean = figures_[kMeanLoss];
  mean += (loss - mean) * std::min(weight / std::min(watched / 4, kLongestMemory), 1.0);

  if (watched >= kFirstEvents) {
    Accumulate(kRise, weight * (loss - (1 + kSlackShare) * mean - kSlackNats));
    Accumulate(kLag, weight * (loss - capped(recent_loss) - kSlackNats));
  }
  if (panels_[kChallenger])
    Accumulate(kChallengerLead, weight * (loss - capped(losses[kChallenger])));
  if (panels_[kSuccessor]) Accumulate(kWholeLead, weight * (loss - capped(losses[kWhole])));
}

void Succession::WatchFeatures(const Rows& row) {
  const Panel& whole = *panels_[kWhole];
  if (static_cast<double>(whole.rows()) >= kFirstEvents && whole.extent().IsWidenedBy(row)) {
    figures_[kRise] = 2 * kAlarmNats;
  }
}

void Succession::ChangeLeader(std::unique_ptr<Panel> successor) {
  panels_[kSuccessor] = std::move(successor);
  std::fill(figures_.begin() + kWatched, figures_.end(), 0);
}

void Succession::Decide(const Schema& schema, std::size_t classes) {
  std::unique_ptr<Panel>& challenger = panels_[kChallenger];
  const bool succeeds = challenger && figures_[kChallengerLead] >= kLeadNats;
  if (succeeds) {
    ++figures_[kPromotions];
    ChangeLeader(std::exchange(challenger, nullptr));
  }
  if (figures_[kWholeLead] >= kLeadNats) ChangeLeader(nullptr);
  if (challenger && challenger->rows() >= kTrialRows) challenger.reset();

  Panel* successor = panels_[kSuccessor].get();
  if (successor != nullptr && (succeeds || successor->rows() % kRowsBetweenComparisons == 0)) {
    successor->extent().Compare(panels_[kWhole]->sample().rows().numbers);
  }

  if (std::max(figures_[kRise], figures_[kLag]) < kAlarmNats) return;
  figures_[kRise] = figures_[kLag] = 0;
  if (challenger && challenger->rows() < kSafeRows) return;
  challenger = std::make_unique<Panel>(schema, classes);
  figures_[kChallengerLead] = 0;
  ++figures_[kAlarms];
}

void Succession::Describe(Tables& tables) const {
  const auto rows = [this](Role role) {
    return panels_[role] ? static_cast<double>(panels_[role]->rows()) : 0;
  };
  tables.push_back(
      ValueTable("drift_response", {"alarms", "promotions", "successor_rows", "challenger_rows"},
                 {figures_[kAlarms], figures_[kPromotions], rows(kSuccessor), rows(kChallenger)}));
}

void Succession::Save(const Shape& shape, Arrays& arrays) const {
  arrays.Put("succession", RowOf(figures_));
  ForEach([&](Role role, const Panel& panel) {
    SavePart(PrefixOf(role), arrays, [&](Arrays& own) { panel.Save(shape, own); });
  });
}

void Succession::Load(const Schema& schema, const Shape& shape, Arrays& arrays) {
  figures_ = TakeWeights("succession", kFigures, arrays);
  for (const Role role : {kWhole, kSuccessor, kChallenger}) {
    LoadPart(PrefixOf(role), arrays, [&](Arrays& own) {
      if (role != kWhole && own.all().empty()) return;
      panels_[role] = std::make_unique<Panel>(schema, shape.classes);
      panels_[role]->Load(schema, shape, own);
    });
  }
}

}  // namespace efda
