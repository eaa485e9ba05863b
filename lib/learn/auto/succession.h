// The response to drift. The first panel learns every row, and is never dropped. When the leading
// panel's losses rise, a challenger starts beside it from nothing, and succeeds it only if it
// predicts better. So a false alarm costs some time and nothing else.
#pragma once

#include <array>
#include <memory>

#include "learn/auto/panel.h"

namespace efda {

class Succession {
 public:
  enum Role : std::uint8_t { kWhole, kSuccessor, kChallenger, kRoles };
  using Verdicts = std::array<Panel::Verdict, kRoles>;
  using Losses = std::array<double, kRoles>;

  static std::vector<std::string> RoleNames() { return {"whole", "successor", "challenger"}; }

  void Grow(const Schema& schema, std::size_t classes);

  // Null if nobody has this role.
  [[nodiscard]] const Panel* panel(Role role) const { return panels_[role].get(); }
  [[nodiscard]] Role leader() const { return panels_[kSuccessor] ? kSuccessor : kWhole; }

  [[nodiscard]] bool HasSeveral() const { return panels_[kSuccessor] || panels_[kChallenger]; }

  // Whether the leader's losses are on the way to an alarm, or a challenger has only just started.
  [[nodiscard]] bool SuspectsChange() const;

  // The leader, unless the row lies where only the first panel has been, as after a sorted file.
  [[nodiscard]] Role RoleFor(const Rows& row) const;

  template <typename Visit>
  void ForEach(Visit visit) const {
    for (const Role role : {kWhole, kSuccessor, kChallenger}) {
      if (panels_[role]) visit(role, *panels_[role]);
    }
  }

  // Takes the panels' log losses on one event, and that of an expert which has only recent rows.
  void Watch(const Losses& losses, double recent_loss, double weight);

  // For an event that is about to be learned. A new feature is a change too.
  void WatchFeatures(const Rows& row);

  // Once an event is learned: starts, promotes and drops panels.
  void Decide(const Schema& schema, std::size_t classes);

  void Describe(Tables& tables) const;
  void Save(const Shape& shape, Arrays& arrays) const;
  void Load(const Schema& schema, const Shape& shape, Arrays& arrays);

 private:
  // The last four are sums of differences in log loss that never fall below 0.
  enum Figure : std::uint8_t {
    kAlarms,
    kPromotions,
    kWatched,         // The weight of events since the leader took the lead.
    kMeanLoss,        // The leader's, over about the last quarter of those.
    kRise,            // The leader's, over that mean.
    kLag,             // The leader's, over the recent expert's.
    kChallengerLead,  // The leader's, over the challenger's.
    kWholeLead,       // The successor's, over the first panel's.
    kFigures,
  };

  void Accumulate(Figure sum, double difference);
  void ChangeLeader(std::unique_ptr<Panel> successor);

  std::array<std::unique_ptr<Panel>, kRoles> panels_;
  std::vector<double> figures_ = std::vector<double>(kFigures);
};

}  // namespace efda
