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
    ledger_.TakeChanges(changes);
    return changes;
  }

  void Store() {
    for (const store::Change& change : TakeChanges()) {
      if (change.clears) stored_.erase(change.key);
      for (const std::string& record : change.added) stored_[change.key] = record;
    }
  }

  void AddProducers(std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) ledger_.Update(std::to_string(next_++)).set_sequence(1);
  }

  Ledger ledger_{"p/"};
  std::map<std::string, std::string> stored_;
  int next_ = 0;
};

TEST_F(LedgerTest, TheLatestTotalsAreStoredAndLoaded) {
  for (const int sequence : {5, 9}) {
    ledger_.Update("a").set_sequence(sequence);
    Store();
  }
  EXPECT_FALSE(ledger_.has_changes());

  Ledger loaded("p/");
  EXPECT_FALSE(loaded.Load("q/a", ""));
  EXPECT_TRUE(loaded.Load("p/a", stored_["p/a"]));
  EXPECT_FALSE(loaded.has_changes());
  EXPECT_EQ(loaded.Find("a").sequence(), 9);
  EXPECT_EQ(loaded.Find("b").sequence(), 0);

  loaded.Update("a");
  EXPECT_TRUE(loaded.has_changes());
}

TEST_F(LedgerTest, PastItsLimitItForgetsWhoWasSilentForLongest) {
  AddProducers(limits::kProducers);
  Store();
  ledger_.Update("0");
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

TEST_F(LedgerTest, AFailedCommitIsMadeUpFor) {
  AddProducers(1);
  Store();
  AddProducers(limits::kProducers);
  for (const store::Change& lost : TakeChanges()) ledger_.StoreAgain(lost.key);
  Store();

  EXPECT_EQ(stored_.size(), limits::kProducers);
  EXPECT_FALSE(stored_.contains("p/0"));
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
