#include <map>

#include "base/limits.h"
#include "daemon/storage/producer_offsets.h"
#include "testing/errors.h"

namespace efda::test {
namespace {

using daemon::ClientOffsets;
using daemon::PublisherOffsets;
using daemon::WriteBatch;

class Offsets : public testing::Test {
 protected:
  void Store() {
    for (const store::Change& change : std::exchange(batch_, {}).changes) {
      if (change.clears) stored_.erase(change.key);
      for (const std::string& record : change.added) stored_[change.key] = record;
    }
  }

  void Send(const std::string& name, std::uint64_t sequence = 1) {
    ASSERT_FALSE(clients_.Pin(name, "m"));
    clients_.Update(name, [&](v1::Producer& producer) { producer.set_sequence(sequence); });
    clients_.Unpin(name, batch_);
  }

  PublisherOffsets::Hold Arrive(std::uint64_t sequence) {
    return publishers_.Arrive("p", sequence, 10, missed_);
  }

  std::uint64_t StoredPublisher() {
    Store();
    v1::Producer producer;
    producer.ParseFromString(stored_["publisher/p"]);
    return producer.sequence();
  }

  ClientOffsets clients_;
  PublisherOffsets publishers_;
  std::uint64_t missed_ = 0;
  WriteBatch batch_;
  std::map<std::string, std::string> stored_;
};

TEST_F(Offsets, TheLatestTotalsAreStoredAndLoaded) {
  for (const int sequence : {5, 9}) Send("a", sequence);
  Store();

  ClientOffsets loaded;
  EXPECT_FALSE(loaded.Load("publisher/a", ""));
  EXPECT_TRUE(loaded.Load("client/a", stored_["client/a"]));
  EXPECT_EQ(loaded.Find("a").sequence(), 9);
  EXPECT_EQ(loaded.Find("b").sequence(), 0);
}

TEST_F(Offsets, PastItsLimitItForgetsWhoWasSilentForLongest) {
  for (std::size_t i = 0; i < limits::kProducers; ++i) Send(std::to_string(i));
  Send("0");
  Send("one more");
  Store();

  EXPECT_EQ(clients_.Find("0").sequence(), 1);
  EXPECT_EQ(clients_.Find("1").sequence(), 0);
  EXPECT_EQ(stored_.size(), limits::kProducers);
  EXPECT_FALSE(stored_.contains("client/1"));
}

TEST_F(Offsets, AClientHasUnstoredWorkAtOneHostAtATime) {
  EXPECT_FALSE(clients_.Pin("a", "first"));
  EXPECT_FALSE(clients_.Pin("a", "first"));
  EXPECT_FALSE(clients_.Pin("b", "second"));
  EXPECT_EQ(clients_.Pin("a", "second"), "first");

  clients_.Unpin("a", batch_);
  EXPECT_FALSE(clients_.Pin("a", "second"));
}

TEST_F(Offsets, APublishersCountStopsAtItsFirstMessageThatIsNotAppliedOrStored) {
  const std::array holds{Arrive(0), Arrive(10), Arrive(25)};
  EXPECT_EQ(missed_, 5);

  publishers_.Apply(holds[1], 0, /*is_covered=*/false);
  publishers_.Release(holds[1], batch_);
  EXPECT_EQ(publishers_.Find("p").sequence(), 0);
  EXPECT_EQ(StoredPublisher(), 0);

  publishers_.Apply(holds[0], 0, /*is_covered=*/false);
  EXPECT_EQ(publishers_.Find("p").sequence(), 20);
  EXPECT_EQ(publishers_.Find("p").missed(), 0);

  publishers_.Apply(holds[2], 1, /*is_covered=*/true);
  EXPECT_EQ(publishers_.Find("p").refused(), 1);
  publishers_.Release(holds[0], batch_);
  EXPECT_EQ(StoredPublisher(), 35);
}

TEST_F(Offsets, AnOriginNeedsAUsableNameAndNumber) {
  v1::Origin origin;
  const auto check = [&origin] { daemon::CheckOrigin(origin); };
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
