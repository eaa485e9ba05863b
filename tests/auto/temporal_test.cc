// What the order of events tells the stream, and not a query.
#include <random>

#include "auto/streams.h"

namespace efda::test {
namespace {

TEST(Auto, LabelsThatKeepStepGetTheTemporalExpertsAndQueriesDoNot) {
  const Batch batch = Persistent(3000);
  Model together(kAuto);
  Model apart(kAuto);
  const Posteriors posteriors = Stream(together, batch);
  EXPECT_LT(LogLoss(posteriors, batch), 0.25);
  EXPECT_EQ(LargestDifference(StreamLate(apart, batch, 0), posteriors), 0);

  const Batch fresh = Persistent(2000, 2);
  const double best = LogLoss(PredictAfter(kLda, batch, fresh), fresh);
  EXPECT_NEAR(LogLoss(Predict(together, fresh), fresh), best, 0.03);
  EXPECT_NEAR(LogLoss(Stream(together, Unlabelled(fresh)), fresh), best, 0.03);
}

TEST(Auto, LateLabelsAreTrustedAsFarAsTheyDeserve) {
  const Batch batch = Persistent(5000);
  Model linear(kLda);
  const double steady = LossFrom(2000, Stream(linear, batch), batch);

  for (const auto& [delay, most] : {std::pair(2U, steady - 0.1), {300, steady + 0.02}}) {
    Model model(kAuto);
    EXPECT_LT(LossFrom(2000, StreamLate(model, batch, delay), batch), most) << delay;
  }
}

// Each has the loss that its distance from the last label allows.
TEST(Auto, EventsBetweenBurstsOfLabelsAreNoWorseThanTheSteadyAnswer) {
  const Batch truth = Persistent(8000);
  Batch bursts = truth;
  const auto is_labelled = [](std::size_t row) { return row / 200 % 2 == 1; };
  for (std::size_t row = 0; row < bursts.rows; ++row) {
    if (!is_labelled(row)) bursts.labels.values[row].clear();
  }

  const auto loss_between = [&](const Spec& spec) {
    Model model(spec);
    Posteriors posteriors = Stream(model, bursts);
    std::erase_if(posteriors,
                  [&](const Posterior& p) { return p.row < 2000 || is_labelled(p.row); });
    return LogLoss(posteriors, truth);
  };
  EXPECT_LT(loss_between(kAuto), loss_between(kLda) + 0.01);
}

TEST(Auto, LabelsThatBeginToPersistStartTheTemporalExperts) {
  const Batch batch = Persistent(1500);
  Indices rows = Sequence(6000);
  std::ranges::shuffle(rows, std::mt19937_64(1));
  Model model = Trained(kAuto, WithRows(Persistent(6000, 2), rows));

  Model linear(kLda);
  EXPECT_LT(LossFrom(500, Stream(model, batch), batch),
            LossFrom(500, Stream(linear, batch), batch) - 0.2);
}

}  // namespace
}  // namespace efda::test
