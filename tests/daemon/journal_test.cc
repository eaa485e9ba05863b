// The state, its ledgers and its journal together, on a disk that fails.
#include "daemon/service/journal.h"

#include <atomic>

#include <boost/asio/executor_work_guard.hpp>

#include "testing/errors.h"
#include "testing/faulty_disk.h"
#include "testing/model_checks.h"

namespace efda::test {
namespace {

using daemon::Journal;
using daemon::Lanes;
using daemon::Loop;
using daemon::State;
using Fault = FaultyDisk::Fault;
using namespace std::chrono_literals;

constexpr const char* kName = "state.db";
constexpr std::size_t kBatchRows = 8;

struct Recovered {
  explicit Recovered(const Files& files) {
    const Folder folder(files);
    const store::Store store(folder / kName, [this](std::string_view key, std::string_view record) {
      state.Load(key, record);
      if (key == "model/m") ++model_records;
    });
  }

  Loop loop;
  State state{loop};
  int model_records = 0;  // A checkpoint, then batches.
};

struct Subject {
  const char* kind;
  std::size_t features;  // The more, the more batches between checkpoints.
};

std::string NameOf(const testing::TestParamInfo<Subject>& info) {
  return fmt::format("{}_{}", info.param.kind, info.param.features);
}

class JournalTest : public testing::TestWithParam<Subject> {
 protected:
  JournalTest() { state_.Create("m", spec_); }

  // As the daemon takes a numbered request.
  void Send() {
    state_.Apply("m", events_.Slice(sent_, kBatchRows), {}, nullptr);
    state_.clients.Update("client", "m").set_sequence(sent_ += kBatchRows);
    journal_.WhenStored("m", [this, rows = sent_] {
      EXPECT_GT(rows, acknowledged_);
      acknowledged_ = rows;
    });
  }

  void RunUntil(const std::function<bool()>& is_done) {
    const auto work = boost::asio::make_work_guard(io_);
    io_.restart();
    while (!is_done()) ASSERT_GT(io_.run_one_for(60s), 0) << "nothing is under way";
  }

  void AwaitAcknowledgements() {
    RunUntil([this] { return acknowledged_ == sent_; });
  }

  void AwaitStorage() {
    std::set<std::string> unstored{"m"};
    for (const auto& bundle : state_.ties.bundles()) unstored.insert(bundle.models[0]);
    for (const std::string& model : unstored) {
      journal_.WhenStored(model, [&unstored, model] { unstored.erase(model); });
    }
    RunUntil([&unstored] { return unstored.empty(); });
  }

  [[nodiscard]] double ModelBytes() const { return state_.engine().Get("m").cost().bytes; }

  Files AfterPowerLoss(double survival = 0) {
    return disk_.AfterPowerLoss(folder_.path(), survival, random_);
  }

  // The model is that of exactly the rows that the ledger counts, and they are at least these.
  void ExpectRecovery(const Files& files, std::size_t acknowledged) {
    const Recovered recovered(files);
    const std::size_t rows = recovered.state.clients.Find("client").sequence();
    EXPECT_GE(rows, acknowledged);
    if (rows == 0) {
      EXPECT_EQ(recovered.model_records, 0);
    } else {
      EXPECT_TRUE(SameState(recovered.state.engine().Get("m"),
                            Trained(spec_, events_.Slice(0, rows)), 1e-11));
    }
  }

  const Spec spec_{.kind = GetParam().kind};
  const Batch events_ = Population({.features = GetParam().features}).Draw(100 * kBatchRows);
  std::size_t sent_ = 0;
  std::atomic<std::size_t> acknowledged_ = 0;

  std::mt19937_64 random_{1};
  FaultyDisk disk_;
  const Folder folder_;
  Loop loop_;
  boost::asio::io_context& io_ = loop_.io();
  Lanes lanes_{loop_};
  State state_{loop_};
  Journal journal_{loop_, lanes_, folder_ / kName, state_};
};
INSTANTIATE_TEST_SUITE_P(, JournalTest,
                         testing::Values(Subject{"lda", 2}, Subject{"lda", 48}, Subject{"auto", 2},
                                         Subject{"auto", 48}),
                         NameOf);

TEST_P(JournalTest, WhatWasAcknowledgedSurvivesPowerLossAtAnyMoment) {
  std::vector<std::pair<Files, std::size_t>> losses;
  disk_.BeforeEachChange([&] {
    const std::size_t acknowledged = acknowledged_;
    losses.emplace_back(AfterPowerLoss(losses.size() % 2 == 0 ? 0 : 0.9), acknowledged);
  });

  for (int round = 0; round < 4; ++round) {
    Send();
    io_.restart();
    io_.poll();  // Starts a commit, which the next two requests miss.
    Send();
    Send();
    AwaitAcknowledgements();
    losses.emplace_back(AfterPowerLoss(), sent_);
  }

  disk_.BeforeEachChange(nullptr);
  for (const auto& [files, acknowledged] : losses) ExpectRecovery(files, acknowledged);
}

TEST_P(JournalTest, AModelLogsBatchesBetweenCheckpoints) {
  std::vector<int> records;
  for (int commit = 0; commit < 100; ++commit) {
    Send();
    AwaitAcknowledgements();
    records.push_back(Recovered(AfterPowerLoss()).model_records);
  }

  EXPECT_GT(std::ranges::max(records), 1);
  if (static_cast<double>(events_.bytes()) > ModelBytes()) {
    EXPECT_GE(std::ranges::count(records, 1), 3);
  }
  ExpectRecovery(AfterPowerLoss(), sent_);
}

TEST_P(JournalTest, TheLogIsCutBeforeItOutweighsTheModel) {
  constexpr int kBatches = 8;
  Send();
  Batch batch = events_;
  while (static_cast<double>(kBatches * batch.bytes()) < ModelBytes()) batch.Append(events_);

  for (int i = 0; i < kBatches; ++i) {
    state_.Apply("m", batch, {}, nullptr);
    AwaitStorage();
  }
  const Recovered recovered(AfterPowerLoss());
  EXPECT_LT(recovered.model_records, kBatches);
  EXPECT_TRUE(SameState(recovered.state.engine().Get("m"), state_.engine().Get("m"), 1e-11));
}

TEST_P(JournalTest, NothingIsAcknowledgedUntilStorageWorksAgain) {
  for (const Fault fault : {Fault::kFull, Fault::kFailedSync}) {
    Send();
    AwaitAcknowledgements();
    const std::size_t before = sent_;

    disk_.SetFault(fault);
    Send();
    RunUntil([this] { return !journal_.error().empty(); });
    Send();
    EXPECT_THAT(journal_.error(), testing::HasSubstr(kName));
    EXPECT_EQ(acknowledged_, before);

    disk_.SetFault(Fault::kNone);
    for (const double survival : {0, 1}) ExpectRecovery(AfterPowerLoss(survival), before);
    AwaitAcknowledgements();
    EXPECT_EQ(journal_.error(), "");
    ExpectRecovery(AfterPowerLoss(), sent_);
  }
}

TEST_P(JournalTest, CommandsAreStoredInOrder) {
  for (const char* name : {"deleted", "reset", "replaced"}) state_.Create(name, spec_);
  for (const char* name : {"deleted", "reset", "replaced", "default"}) {
    state_.Apply(name, events_, {}, nullptr);
  }
  AwaitStorage();

  for (const char* name : {"deleted", "reset", "replaced", "default"}) {
    state_.Apply(name, events_.Slice(0, 1), {}, nullptr);
  }
  state_.Delete("deleted");
  state_.Reset("reset");
  state_.Delete("replaced");
  state_.Create("replaced", {.kind = "efda"});
  state_.Apply("replaced", MixedBatch(10), {}, nullptr);
  AwaitStorage();

  const Recovered recovered(AfterPowerLoss());
  EXPECT_TRUE(recovered.state.ties.bundles().empty());
  EXPECT_EQ(recovered.state.engine().models().size(), 4);
  for (const auto& [name, model] : state_.engine().models()) {
    EXPECT_TRUE(SameState(recovered.state.engine().Get(name), model)) << name;
  }
}

TEST_P(JournalTest, PendingEventsSurviveFailedCommitsAndPowerLoss) {
  const Batch events = WithIds(events_);
  for (std::size_t first = 0; first < events.rows; first += 100) {
    state_.Apply("m", Unlabelled(events.Slice(first, 100)), {}, [](const Scored&) {});
    const Batch late = events.Slice(first / 2, 50);
    state_.Apply("m", {.rows = late.rows, .labels = late.labels, .ids = late.ids}, {},
                 [](const Scored&) {});
    if (first == 300) {
      disk_.SetFault(Fault::kFull);
      journal_.StoreSoon();
      RunUntil([this] { return !journal_.error().empty(); });
      disk_.SetFault(Fault::kNone);
    }
    AwaitStorage();
  }

  Recovered recovered(AfterPowerLoss());
  EXPECT_TRUE(SameState(recovered.state.engine().Get("m"), state_.engine().Get("m"), 1e-11));
  const Applied applied = recovered.state.Apply("m", events, {}, nullptr);
  EXPECT_EQ(applied.duplicates, events.rows / 2);
  EXPECT_EQ(applied.learned, events.rows / 2);

  state_.Reset("m");
  AwaitStorage();
  EXPECT_EQ(Recovered(AfterPowerLoss()).state.engine().Get("m").memory().size(), 0);
}

TEST_P(JournalTest, ScoringAloneWritesNothing) {
  Send();
  AwaitAcknowledgements();
  Posteriors posteriors;
  state_.Apply("m", Unlabelled(events_), {}, Collect(posteriors));
  state_.Predict("m", events_, Collect(posteriors));
  EXPECT_TRUE(state_.ties.bundles().empty());
}

TEST_P(JournalTest, TheFeedIsStoredWithoutAnyoneWaiting) {
  state_.Apply("m", events_, {}, nullptr);
  journal_.StoreSoon();
  RunUntil([this] { return state_.ties.bundles().empty(); });
  AwaitStorage();
  EXPECT_TRUE(
      SameState(Recovered(AfterPowerLoss()).state.engine().Get("m"), Trained(spec_, events_)));
}

TEST_P(JournalTest, ACountIsNeverStoredWithoutAllTheModelsThatItCovers) {
  state_.Create("other", spec_);
  state_.Create("shadow", {.kind = "lda", .settings = {{"shadow_of", "m"}}});
  state_.Create("unrelated", spec_);
  AwaitStorage();

  for (const char* name : {"other", "shadow", "unrelated"})
    state_.Apply(name, events_, {}, nullptr);
  state_.clients.Update("client", "other");
  Send();
  AwaitAcknowledgements();

  const Recovered recovered(AfterPowerLoss());
  const auto learned = [&](const char* name) {
    return recovered.state.engine().Get(name).classifier().learned();
  };
  EXPECT_EQ(learned("m"), kBatchRows);
  EXPECT_EQ(learned("other"), events_.rows);
  EXPECT_EQ(learned("shadow"), events_.rows);
  EXPECT_EQ(learned("unrelated"), 0);
}

TEST_P(JournalTest, ClosingLeavesOneCheckpoint) {
  Send();
  AwaitAcknowledgements();
  Send();
  journal_.Close();
  ExpectRecovery(AfterPowerLoss(), sent_);
  EXPECT_EQ(Recovered(AfterPowerLoss()).model_records, 1);
}

TEST_P(JournalTest, ClosingSaysIfItCannotStore) {
  disk_.SetFault(Fault::kFull);
  Send();
  EXPECT_THAT([&] { journal_.Close(); }, Fails(Cause::kUnavailable, "not stored"));
  EXPECT_EQ(acknowledged_, 0);
}

}  // namespace
}  // namespace efda::test
