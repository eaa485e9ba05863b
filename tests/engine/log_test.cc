// The event log against a plain map, and a model's recovery from it.
#include <random>

#include "testing/errors.h"
#include "testing/kinds.h"
#include "testing/model_checks.h"

#include "testing/stored_model.h"

namespace efda::test {
namespace {

using State = Event::State;

TEST(IdIndex, HoldsWhatASetDoes) {
  std::mt19937 random(1);
  IdIndex index;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> held;
  const auto has = [&](auto entry) {
    return index.Any(entry.first, [&](std::uint32_t serial) { return serial == entry.second; });
  };

  // Few hashes, at the end of a shard, so that they collide and wrap around.
  for (std::uint32_t serial = 0; serial < 40'000; ++serial) {
    if (held.empty() || random() % 100 < (serial < 20'000 ? 70 : 25)) {
      held.emplace_back(serial % 8 == 0 ? ~(random() % 64 << 16) : random() | 1, serial);
      index.Insert(held.back().first, serial);
      continue;
    }
    std::swap(held[random() % held.size()], held.back());
    index.Erase(held.back().first, held.back().second);
    ASSERT_FALSE(has(held.back()));
    held.pop_back();
    if (serial % 1000 == 0) {
      ASSERT_TRUE(std::ranges::all_of(held, has));
    }
  }
  EXPECT_LT(index.bytes(), 32 * held.size() + 8192);
}

class Logging : public testing::TestWithParam<int> {
 protected:
  struct Entry {
    std::string values;
    std::string label;
    std::size_t arrived = 0;
    std::size_t labelled = 0;
  };

  void Step() {
    const std::string id = std::to_string(random_() % 900);
    const std::string label = random_() % 3 == 0 ? "" : std::to_string(random_() % 5);
    ++now_;
    std::optional<Event> found = log_.Find(id);
    ASSERT_EQ(found.has_value(), expected_.contains(id));

    if (!found) {
      const Entry& entry =
          expected_[id] = {std::string(random_() % 6000, id.back()), label, now_, now_};
      Event event{.id = id,
                  .layout = log_.LayoutFor({{std::to_string(random_() % 40)}}),
                  .received = static_cast<double>(now_),
                  .values = entry.values,
                  .label = label};
      log_.Add(event);
    } else if (random_() % 4 == 0) {
      log_.Remove(*found, 0);
      expected_.erase(id);
    } else {
      found->label = expected_[id].label = label;
      expected_[id].labelled = now_;
      log_.Relabel(*found, 0);
    }
  }

  // The oldest labels go first, and then the oldest events.
  void Trim(std::size_t events, std::size_t age) {
    const double earliest = static_cast<double>(now_) - static_cast<double>(age);
    log_.Trim({events, SIZE_MAX, earliest}, [](const Event&) {});
    std::erase_if(expected_, [&](const auto& entry) { return entry.second.arrived + age < now_; });
    while (expected_.size() > events) {
      expected_.erase(std::ranges::min_element(expected_, {}, [](const auto& entry) {
        const Entry& event = entry.second;
        return std::pair(event.label.empty(), event.label.empty() ? event.arrived : event.labelled);
      }));
    }
  }

  void ExpectSame() {
    std::size_t count = 0;
    for (const State state : {State::kPending, State::kLabelled}) {
      log_.ForEach(state, [&](const Event& event) {
        const Entry& entry = expected_.at(std::string(event.id));
        ASSERT_TRUE(event.values == entry.values && event.label == entry.label);
        ASSERT_EQ(log_.layout(event).columns.numbers.size(), 1);
        ++count;
      });
    }
    ASSERT_EQ(count, expected_.size());
    ASSERT_EQ(log_.size(), expected_.size());
  }

  std::mt19937_64 random_{static_cast<std::uint64_t>(GetParam())};
  std::size_t now_ = 0;
  std::map<std::string, Entry> expected_;
  EventLog log_;
  StoredLog stored_;
};
INSTANTIATE_TEST_SUITE_P(, Logging, testing::Range(0, 6));

TEST_P(Logging, HoldsWhatAMapDoesThroughCompactionsAndRestarts) {
  for (int round = 0; round < 150; ++round) {
    for (auto steps = random_() % 300; steps > 0; --steps) ASSERT_NO_FATAL_FAILURE(Step());
    Trim(GetParam() % 2 == 0 ? 200 + random_() % 400 : 900, GetParam() % 3 == 0 ? 1500 : 1'000'000);

    if (random_() % 3 == 0) log_.Compact();
    stored_.Add(log_.TakeChanges());
    if (random_() % 4 == 0) {
      const std::size_t bytes = log_.bytes();
      LogContents contents = stored_.contents();
      log_ = EventLog(log_.state(), contents);
      EXPECT_TRUE(contents.segments.empty() && contents.tail.empty());
      EXPECT_EQ(log_.bytes(), bytes);
    }
    ASSERT_NO_FATAL_FAILURE(ExpectSame());
  }

  Trim(0, 0);
  log_.Compact();
  stored_.Add(log_.TakeChanges());
  EXPECT_EQ(stored_.bytes(), 0);
  EXPECT_TRUE(log_.state().layouts.empty());
}

TEST(DamagedLog, CostsOnlyTheRowsThatNeedTheDamagedEvent) {
  const Batch events = WithIds(Population({.features = 40}).Draw(2000));
  Model model = Trained({.kind = "lda"}, Unlabelled(events));
  model.TakeLogChanges();

  LogContents log = model.log().Contents();
  std::string bytes(log.segments.at(0)->Read(0, log.segments[0]->size()).bytes);
  bytes[bytes.size() / 2] ^= 1;
  log.segments[0] = std::make_shared<Blob>(std::move(bytes));

  Model damaged(model.Save(), log);
  const Applied applied =
      damaged.Apply({.rows = events.rows, .labels = events.labels, .ids = events.ids}, {}, nullptr);
  EXPECT_EQ(applied.learned, events.rows - 1);
  EXPECT_THAT(applied.refusals, testing::ElementsAre(testing::Field(
                                    &Refusal::message, testing::HasSubstr("damaged"))));
  EXPECT_THAT([&] { damaged.log().Verify(9); }, Fails(Cause::kInvalid));
}

TEST(DamagedLog, EventsThatCannotBeReadGetNoOlder) {
  constexpr std::chrono::days kReceived(1000);
  Model model({.kind = "lda"});
  model.Apply(Unlabelled(WithIds(Population({.features = 40}).Draw(2000))), kReceived, nullptr);
  model.TakeLogChanges();

  bool fails = false;
  LogContents log = model.log().Contents();
  const std::shared_ptr<Blob> sound = log.segments.at(0);
  const auto read = [&](std::size_t offset, std::size_t size) {
    if (fails) throw Error(Cause::kUnavailable, "too many open files");
    return std::string(sound->Read(offset, size).bytes);
  };
  log.segments[0] = std::make_shared<Blob>(sound->size(), Blob::Source{read});
  Model loaded(model.Save(), log);

  fails = true;
  EXPECT_FALSE(loaded.Expire(kReceived + std::chrono::days(1)));
  fails = false;
  EXPECT_TRUE(loaded.Expire(kReceived + std::chrono::days(91)));
  EXPECT_EQ(loaded.log().size(), 0);
}

class Recovering : public KindTest {};
INSTANTIATE_TEST_SUITE_P(, Recovering, testing::ValuesIn(kKinds), KindTest::Name);

// Events with ids and without, labels before and after their events, corrections and retractions.
TEST_P(Recovering, TheLogAloneBringsACheckpointUpToDate) {
  for (const char* most : {"1000", "60"}) {
    std::mt19937_64 random(1);
    Population population;
    Model model = Trained(With({{"memory_events", most}}), population.Draw(400));
    Disk disk;
    disk.Store(model);

    int logged = 0;
    for (int step = 1; step <= 60; ++step) {
      Batch batch = WithIds(population.Draw(12), fmt::format("{}/", random() % 16));
      const auto sort = random() % 6;
      if (sort == 0) batch.ids = {};
      if (sort == 1) batch = Unlabelled(batch);
      if (sort == 2 || sort == 3)
        batch = {.rows = batch.rows, .labels = batch.labels, .ids = batch.ids};
      if (sort == 4 && step % 3 == 0) batch = RetractionOf(batch.ids.values);
      model.Apply(batch, std::chrono::seconds(step), [](const Scored&) {}, {.logs_all = true});
      logged += disk.StoreLog(model) ? 1 : 0;

      Model recovered = disk.Load();
      recovered.Expire(std::chrono::seconds(step));
      ASSERT_TRUE(SameState(Exported(recovered), Exported(model), 1e-11)) << step;
      ASSERT_EQ(recovered.log().size(), model.log().size());
      ASSERT_EQ(recovered.monitor().scorecard.overall().Loss(),
                model.monitor().scorecard.overall().Loss());
    }
    EXPECT_GT(logged, 30);
  }
}

}  // namespace
}  // namespace efda::test
