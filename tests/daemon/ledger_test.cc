#include "daemon/service/ledger.h"

#include <map>

#include "base/limits.h"
#include "testing/errors.h"

namespace efda::test {
namespace {

using daemon::Ledger;

class LedgerTest : public testing::Test {
 protected:
  std::vector<store::Change> TakeChanges() {
    std::vector<store::Change> changes;
    for (const std::string& model : ties_.Take("m").models) ledger_.TakeChanges(model, changes);
    return changes;
  }

  void Store() {
    for (const store::Change& change : TakeChanges()) {
      if (change.clears) stored_.erase(change.key);
      for (const std::string& record : change.added) stored_[change.key] = record;
    }
  }

  void AddProducers(std::size_t count) {
    for (std::size_t i = 0; i < count; ++i)
      ledger_.Update(std::to_string(next_++), "m").set_sequence(1);
  }

  daemon::Ties ties_;
  Ledger ledger_{"p/", ties_};
  std::map<std::string, std::string> stored_;
  int next_ = 0;
};

TEST_F(LedgerTest, TheLatestTotalsAreStoredAndLoaded) {
  for (const int sequence : {5, 9}) {
    ledger_.Update("a", "m").set_sequence(sequence);
    Store();
  }
  EXPECT_TRUE(TakeChanges().empty());

  Ledger loaded("p/", ties_);
  EXPECT_FALSE(loaded.Load("q/a", ""));
  EXPECT_TRUE(loaded.Load("p/a", stored_["p/a"]));
  EXPECT_TRUE(ties_.bundles().empty());
  EXPECT_EQ(loaded.Find("a").sequence(), 9);
  EXPECT_EQ(loaded.Find("b").sequence(), 0);

  loaded.Update("a", "m");
  EXPECT_FALSE(ties_.bundles().empty());
}

TEST_F(LedgerTest, PastItsLimitItForgetsWhoWasSilentForLongest) {
  AddProducers(limits::kProducers);
  Store();
  ledger_.Update("0", "m");
  AddProducers(1);
  Store();

  EXPECT_EQ(ledger_.Find("0").sequence(), 1);
  EXPECT_EQ(ledger_.Find("1").sequence(), 0);
  EXPECT_EQ(ledger_.producers().size(), limits::kProducers);
  EXPECT_EQ(stored_.size(), limits::kProducers);
  EXPECT_FALSE(stored_.contains("p/1"));
}

TEST_F(LedgerTest, ChangesStayBoundedWhileNothingIsStored) {
  AddProducers(3 * limits::kProducers);
  EXPECT_EQ(TakeChanges().size(), limits::kProducers);
}

TEST_F(LedgerTest, AProducerTiesItsModelsUntilItsCountIsTaken) {
  ledger_.Update("a", "m");
  ledger_.Update("b", "apart");
  ledger_.Update("a", "second");
  ledger_.Tie("a", "third");
  EXPECT_THAT(ties_.ModelsWith("m"), testing::UnorderedElementsAre("m", "second", "third"));

  EXPECT_EQ(TakeChanges().size(), 1);
  ledger_.Update("a", "second");
  EXPECT_THAT(ties_.ModelsWith("second"), testing::ElementsAre("second"));
  EXPECT_THAT(ties_.ModelsWith("apart"), testing::ElementsAre("apart"));
}

TEST_F(LedgerTest, AnOriginNeedsAUsableNameAndNumber) {
  v1::Origin origin;
  const auto check = [&origin] { Ledger::Check(origin); };
  EXPECT_THAT(check, Fails(Cause::kMalformed));
  origin.set_producer(std::string(limits::kProducerNameBytes + 1, 'p'));
  EXPECT_THAT(check, Fails(Cause::kMalformed));
  origin.set_producer("p");
  EXPECT_NO_THROW(check());
  origin.set_sequence(UINT64_MAX);
  EXPECT_THAT(check, Fails(Cause::kMalformed));
}

}  // namespace
}  // namespace efda::test
