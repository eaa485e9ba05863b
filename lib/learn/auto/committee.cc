#include "learn/auto/committee.h"

#include <cmath>

namespace efda {
namespace {

// What an expert may take for each event, and for each row of a fit. A large model may spend more,
// as its baseline does.
constexpr double kEventNs = 4000;
constexpr double kFitNs = 1500;
constexpr double kFitNsAtLeast = 3e5;

constexpr double kFewestColumns = 8;

}  // namespace

Allotment Allot(const ExpertKind& kind, const Size& size) {
  for (Size own = size; own.columns > 0 || !kind.takes_columns;
       own.columns = std::floor(0.85 * own.columns)) {
    const ExpertCost cost = kind.cost(own);
    if (cost.event_ns <= kEventNs + size.classes * (10 + 0.03 * size.columns) &&
        cost.fit_ns <= kFitNsAtLeast + size.rows * (kFitNs + 4 * (size.columns + size.classes))) {
      return {kind.takes_columns ? static_cast<std::size_t>(own.columns) : 0, cost.event_ns};
    }
    if (own.columns <= kFewestColumns) break;
  }
  return {};
}

Committee::Committee(const Size& size, const Training& training, const std::vector<bool>& wanted,
                     bool is_trial) {
  std::size_t widest = 0;
  for (std::size_t i = 0; const ExpertKind& kind : ExpertKinds()) {
    const auto [columns, event_ns] = Allot(kind, size);
    if (wanted[i++] && std::isfinite(event_ns)) {
      members_.push_back(
          {kind.make({size.schema, training, training.columns.view().Rows(0, columns), is_trial}),
           i - 1, columns});
      widest = std::max(widest, columns);
      event_ns_ += event_ns;
    }
  }

  ranking_ = training.summary.ranking;
  ranking_.resize(widest);
  Add({.columns = {nullptr, training.columns.rows(), 0}}, {}, training.classes());
}

void Committee::Add(const Inputs& inputs, Labels labels, std::size_t classes) {
  const Grid<float> ranked = PickRows(inputs.columns, ranking_);
  for (const Member& member : members_)
    member.expert->Add({inputs.rows, ranked.view().Rows(0, member.columns)}, labels, classes);
}

Logits Committee::Score(const Inputs& inputs, std::span<const float> log_priors) const {
  const std::size_t classes = log_priors.size();
  std::size_t outputs = 1;
  for (const Member& member : members_) outputs += ExpertKinds()[member.kind].outputs.size();

  Logits logits{Grid<float>(outputs * classes, InWholeGroups(inputs.rows.size())),
                std::vector<ConstBlock>(StackerInputs().size())};
  Block rest = logits.values.view();
  const auto take = [&] {
    const Block block = rest.Rows(0, classes);
    rest = rest.Rows(classes, rest.rows - classes);
    return block;
  };
  for (std::size_t k = 0; k < classes; ++k) std::ranges::fill(rest[k], log_priors[k]);
  logits.blocks[0] = take();

  const Grid<float> ranked = PickRows(inputs.columns, ranking_);
  for (const auto& [expert, kind, columns] : members_) {
    if (kind == kOfBaseline && inputs.lda.rows == 0) continue;
    expert->Score({inputs.rows, ranked.view().Rows(0, columns), inputs.lda}, log_priors,
                  rest.Rows(0, ExpertKinds()[kind].outputs.size() * classes));

    for (std::size_t i = 0; const auto& [output, of_expert] : StackerInputs()) {
      if (of_expert == kind) logits.blocks[i] = ToLogits(log_priors, output.knee, take());
      ++i;
    }
  }
  return logits;
}

}  // namespace efda
