// Hosts, producers' counts and the committer together, on a disk that fails.
#include <atomic>
#include <deque>

#include "daemon/requests.h"
#include "testing/errors.h"
#include "testing/faulty_disk.h"
#include "testing/in_process.h"
#include "testing/model_checks.h"
#include "testing/model_files.h"
#include "wire/now.h"

namespace efda::test {
namespace {

using Fault = FaultyDisk::Fault;
using namespace std::chrono_literals;

struct Recovered {
  explicit Recovered(const Files& files) : folder(files) {}

  [[nodiscard]] std::size_t Count(const std::string& producer) {
    return daemon.service.storage.clients().Find(producer).sequence();
  }

  Folder folder;
  InProcess daemon{folder.path()};
};

struct Case {
  const char* kind;
  std::size_t features;
  std::size_t rows;  // Of a request. Many make the log's segments files.
  bool has_ids;
};

std::string NameOf(const testing::TestParamInfo<Case>& info) {
  return fmt::format("{}_{}x{}{}", info.param.kind, info.param.rows, info.param.features,
                     info.param.has_ids ? "_ids" : "");
}

class Storing : public testing::TestWithParam<Case> {
 protected:
  // With ids, every third request brings events, and the next two their labels and corrections.
  Storing() {
    Population population({.features = GetParam().features});
    for (std::size_t i = 0; i < kRequests; ++i) {
      const Batch drawn = population.Draw(rows_);
      if (!GetParam().has_ids || i % 3 == 0) {
        batches_.push_back(GetParam().has_ids ? WithIds(drawn, fmt::format("{}/", i)) : drawn);
      } else {
        batches_.push_back({.rows = rows_, .labels = drawn.labels, .ids = batches_.back().ids});
      }
      if (GetParam().has_ids && i % 6 == 3) batches_.back() = Unlabelled(batches_.back());
      if (batches_.back().has_features()) batches_.back().times.assign(rows_, 0);
    }
    daemon_.Ask(Creating("m", spec_));
  }

  void Send() {
    const v1::Request request =
        Learning(EventsOf("m", batches_.at(sent_), "client", sent_ * rows_));
    replies_.push_back(daemon_.Send(request.SerializeAsString()));
    ++sent_;
  }

  void AwaitAcknowledgements() {
    for (; !replies_.empty(); replies_.pop_front(), ++acknowledged_) {
      v1::Reply reply;
      reply.ParseFromString(replies_.front().get()[0]);
      ASSERT_TRUE(reply.has_outcome()) << reply.error().message();
    }
  }

  void AwaitFailure() {
    while (daemon_.service.storage.committer().error().empty()) std::this_thread::sleep_for(1ms);
  }

  Files AfterPowerLoss(double survival = 0) {
    return disk_.AfterPowerLoss(folder_.path(), survival, random_);
  }

  // The model is that of exactly the requests that the count covers, and they are at least these.
  void ExpectRecovery(const Files& files, std::size_t acknowledged) {
    Recovered recovered(files);
    const std::size_t requests = recovered.Count("client") / rows_;
    EXPECT_GE(requests, acknowledged);

    Model expected(spec_);
    for (const Batch& batch : std::span(batches_).first(requests))
      expected.Apply(batch, {}, [](const Scored&) {});
    const Model found = recovered.daemon.Get("m");
    EXPECT_TRUE(SameState(found, expected, 1e-11)) << requests;
    EXPECT_EQ(found.log().size(), expected.log().size());
    EXPECT_EQ(found.log().count(Event::State::kPending),
              expected.log().count(Event::State::kPending));
  }

  static constexpr std::size_t kRequests = 12;
  const Spec spec_{.kind = GetParam().kind};
  const std::size_t rows_ = GetParam().rows;
  std::vector<Batch> batches_;
  std::size_t sent_ = 0;
  std::atomic<std::size_t> acknowledged_ = 0;
  std::deque<std::future<std::vector<std::string>>> replies_;

  std::mt19937_64 random_{1};
  FaultyDisk disk_;
  const Folder folder_;
  InProcess daemon_{folder_.path()};
};

INSTANTIATE_TEST_SUITE_P(, Storing,
                         testing::Values(Case{"lda", 2, 8, false}, Case{"lda", 48, 8, false},
                                         Case{"lda", 48, 800, true}, Case{"auto", 48, 8, false},
                                         Case{"auto", 2, 8, true}),
                         NameOf);

TEST_P(Storing, WhatWasAcknowledgedSurvivesPowerLossAtAnyMoment) {
  std::vector<std::pair<Files, std::size_t>> losses;
  disk_.BeforeEachChange([&, moment = 0]() mutable {
    const std::size_t acknowledged = acknowledged_;
    if (rows_ > 100 && random_() % 8 > 0) return;
    losses.emplace_back(AfterPowerLoss(++moment % 2 == 0 ? 0 : 0.9), acknowledged);
  });
  while (sent_ < kRequests) {
    for (int request = 0; request < 3; ++request) Send();
    AwaitAcknowledgements();
  }
  disk_.BeforeEachChange(nullptr);

  EXPECT_GT(losses.size(), 8);
  for (const auto& [files, acknowledged] : losses) ExpectRecovery(files, acknowledged);
}

TEST_P(Storing, EachRequestIsWholeOnDiskWhenItIsAcknowledged) {
  while (sent_ < kRequests) {
    Send();
    AwaitAcknowledgements();
    ExpectRecovery(AfterPowerLoss(), sent_);
  }
}

TEST_P(Storing, NothingIsAcknowledgedUntilStorageWorksAgain) {
  for (const Fault fault : {Fault::kFull, Fault::kFailedSync}) {
    for (int request = 0; request < 2; ++request) Send();
    AwaitAcknowledgements();

    disk_.SetFault(fault);
    Send();
    AwaitFailure();
    EXPECT_EQ(replies_.front().wait_for(0s), std::future_status::timeout);
    EXPECT_EQ(daemon_.Ask(Creating("other", {})).error().cause(), v1::CAUSE_UNAVAILABLE);
    const std::array losses{AfterPowerLoss(0), AfterPowerLoss(1)};

    disk_.SetFault(Fault::kNone);
    AwaitAcknowledgements();
    for (const Files& files : losses) ExpectRecovery(files, sent_ - 1);
    ExpectRecovery(AfterPowerLoss(), sent_);
  }
}

TEST_P(Storing, CommandsAreStoredInOrder) {
  for (const char* name : {"deleted", "reset", "replaced"}) daemon_.Ask(Creating(name, spec_));
  for (const char* name : {"deleted", "reset", "replaced", "default"}) {
    daemon_.Send(Learning(EventsOf(name, batches_[0])).SerializeAsString());
  }
  for (const v1::Request& request : {Naming(&v1::Request::mutable_delete_, "deleted"),
                                     Naming(&v1::Request::mutable_reset, "reset"),
                                     Naming(&v1::Request::mutable_delete_, "replaced"),
                                     Creating("replaced", {.kind = "efda"})}) {
    daemon_.Send(request.SerializeAsString());
  }
  daemon_.Ask(Learning(EventsOf("replaced", MixedBatch(10))));
  daemon_.service.Close();

  Recovered recovered(AfterPowerLoss());
  EXPECT_EQ(recovered.daemon.service.registry.Totals().models(), 4);
  EXPECT_EQ(recovered.daemon.Get("reset").log().size(), 0);
  for (const char* name : {"reset", "replaced", "default"}) {
    EXPECT_TRUE(SameState(recovered.daemon.Get(name), daemon_.Get(name))) << name;
  }
}

TEST_P(Storing, ScoringAloneWritesNothing) {
  Send();
  AwaitAcknowledgements();

  std::atomic<int> changes = 0;
  disk_.BeforeEachChange([&] { ++changes; });
  Batch unlabelled = Unlabelled(batches_[0]);
  unlabelled.ids = {};
  EXPECT_TRUE(daemon_.Ask(Learning(EventsOf("m", unlabelled))).has_outcome());
  disk_.BeforeEachChange(nullptr);
  EXPECT_EQ(changes, 0);
}

TEST_P(Storing, TheFeedIsStoredWithoutAnyoneWaiting) {
  daemon_.Publish(EventsOf("m", batches_[0], "publisher").SerializeAsString());
  for (std::size_t stored = 0; stored == 0;) {
    Recovered recovered(AfterPowerLoss());
    stored = recovered.daemon.service.storage.publishers().Find("publisher").sequence();
    EXPECT_EQ(recovered.daemon.Get("m").classifier().learned(), stored);
  }
}

TEST_P(Storing, ACountIsNeverStoredWithoutAllTheModelsThatItCovers) {
  daemon_.Ask(Creating("other", spec_));
  daemon_.Ask(Creating("shadow", {.kind = "lda", .settings = {{"shadow_of", "m"}}}));
  const Batch batch = Population({.features = GetParam().features}).Draw(4);

  std::vector<Files> losses;
  disk_.BeforeEachChange([&] { losses.push_back(AfterPowerLoss(1)); });
  for (std::size_t i = 0; i < 8; ++i) {
    const v1::Request request =
        Learning(EventsOf(i % 2 == 0 ? "other" : "m", batch, "client", 4 * i));
    replies_.push_back(daemon_.Send(request.SerializeAsString()));
  }
  AwaitAcknowledgements();
  disk_.BeforeEachChange(nullptr);

  for (const Files& files : losses) {
    Recovered recovered(files);
    const auto learned = [&](const char* name) {
      return recovered.daemon.Get(name).classifier().learned();
    };
    EXPECT_EQ(learned("m") + learned("other"), recovered.Count("client"));
    EXPECT_EQ(learned("shadow"), learned("m"));
  }
}

TEST_P(Storing, AnImportIsOfAllItsModelsOrNone) {
  Model model(spec_);
  model.Apply(batches_[0], Now(), nullptr);
  const std::string file = BackupOf({{"a", &model}, {"m", &model}});
  v1::Request request;
  request.mutable_import();
  EXPECT_EQ(daemon_.Ask(request, "", file).error().cause(), v1::CAUSE_ALREADY_EXISTS);

  constexpr std::size_t kEdgeBytes = 16;  // Of the header, and of the last record.
  const std::string records = file.substr(kEdgeBytes, file.size() - 2 * kEdgeBytes);
  request.mutable_import()->set_replace(true);
  EXPECT_THAT(
      daemon_.Ask(request, "", std::string(file).insert(kEdgeBytes, records)).error().message(),
      testing::HasSubstr("repeated"));
  daemon_.service.storage.committer().Sync();

  std::vector<Files> losses;
  disk_.BeforeEachChange(
      [&] { losses.push_back(AfterPowerLoss(losses.size() % 2 == 0 ? 0 : 0.9)); });
  EXPECT_TRUE(daemon_.Ask(request, "", file).has_done());
  disk_.BeforeEachChange(nullptr);
  losses.push_back(AfterPowerLoss());

  for (std::size_t i = (losses.size() - 1) % 3; i < losses.size(); i += 3) {
    Recovered recovered(losses[i]);
    const bool is_imported = recovered.daemon.service.registry.Find("a") != nullptr;
    EXPECT_TRUE(is_imported || i + 1 < losses.size());
    EXPECT_EQ(recovered.daemon.Get("m").classifier().learned(), is_imported ? rows_ : 0);
    EXPECT_EQ(recovered.daemon.Get("m").log().size(), is_imported ? model.log().size() : 0);
  }
}

TEST_P(Storing, ClosingLeavesNothingToRecover) {
  for (int request = 0; request < 3; ++request) Send();
  AwaitAcknowledgements();
  daemon_.service.Close();

  EXPECT_EQ(Recovered(AfterPowerLoss()).daemon.service.registry.Totals().loaded_models(), 0);
  ExpectRecovery(AfterPowerLoss(), sent_);
}

TEST_P(Storing, ClosingSaysIfItCannotStore) {
  disk_.SetFault(Fault::kFull);
  Send();
  AwaitFailure();
  EXPECT_THAT([&] { daemon_.service.Close(); }, Fails(Cause::kUnavailable, "not stored"));
}

}  // namespace
}  // namespace efda::test
