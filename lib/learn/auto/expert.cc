// The table of experts. To add one, write its maker and its cost in experts/, and give it a row.
#include "learn/auto/expert.h"

namespace efda {

ExpertMaker MakeOfBaseline, MakeFamilies;  // In kinds.cc.
ExpertCoster BaselineCost, FamiliesCost;
ExpertMaker MakeDiagonal, MakeQuadratic, MakeSpline;  // In gaussian.cc.
ExpertCoster DiagonalCost, QuadraticCost, SplineCost;
ExpertMaker MakeMixture, MakeForest, MakeRepeats;
ExpertCoster MixtureCost, ForestCost, RepeatsCost;

std::span<const ExpertKind> ExpertKinds() {
  const auto around = [](double mean) { return Stacker::Prior{mean, 0.25}; };
  static const std::vector<ExpertKind> kinds{
      {{{"lda", around(0.12)}, {"lda sharp", {.deviation = 0.1}, /*knee=*/30}},
       MakeOfBaseline,
       BaselineCost,
       /*takes_columns=*/false},
      {{{"repeats", {.deviation = 0.5}}}, MakeRepeats, RepeatsCost, /*takes_columns=*/false},
      {{{"efda", around(0.06)}}, MakeFamilies, FamiliesCost, /*takes_columns=*/false},
      {{{"naive Bayes", around(0)}}, MakeDiagonal, DiagonalCost},
      {{{"qda", around(0.12)}}, MakeQuadratic, QuadraticCost},
      {{{"fda", around(0.12)}}, MakeSpline, SplineCost},
      {{{"mda broad", around(0.12)}, {"mda medium", around(0.12)}, {"mda narrow", {0.12, 0.6}}},
       MakeMixture,
       MixtureCost},
      {{{"forest", around(0.36)}, {"forest sharp", around(0.36)}}, MakeForest, ForestCost},
  };
  return kinds;
}

std::span<const StackerInput> StackerInputs() {
  static const std::vector<StackerInput> inputs = [] {
    std::vector<StackerInput> all{{{"priors", {1, 0.25, /*may_be_negative=*/true}}}};
    for (std::size_t expert = 0; expert < ExpertKinds().size(); ++expert) {
      for (const ExpertOutput& output : ExpertKinds()[expert].outputs)
        all.push_back({output, expert});
    }
    return all;
  }();
  return inputs;
}

}  // namespace efda
