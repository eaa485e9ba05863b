// Races every command against batches. It is meant to be run under ThreadSanitizer too.
#include <random>

#include "daemon/requests.h"
#include "testing/folder.h"
#include "testing/in_process.h"
#include "testing/model_checks.h"
#include "testing/model_files.h"

namespace efda::test {
namespace {

using Request = v1::Request;

constexpr std::size_t kRows = 16;
constexpr std::size_t kBatches = 120;

// `kept` and `other` only learn and are read. All else happens to `a` and `b`, also as their
// shadows.
Request RandomCommand(std::mt19937_64& random, const Batch& batch) {
  const std::string victim = random() % 2 == 0 ? "a" : "b";
  const std::string any = std::array{"a", "b", "kept", "other"}[random() % 4];
  const std::string source = std::array{"", "a", "kept", "other"}[random() % 4];
  Request request;
  switch (random() % 22) {
    case 0:
      return Creating(victim, {.kind = "lda", .settings = {{"shadow_of", source}}});
    case 1:
      return Naming(&Request::mutable_delete_, victim);
    case 2:
      return Naming(&Request::mutable_reset, victim);
    case 3:
    case 4:
      request = Naming(&Request::mutable_set, victim);
      (*request.mutable_set()->mutable_settings())["shadow_of"] = source;
      return request;
    case 5:
      request = Naming(&Request::mutable_import, victim);
      request.mutable_import()->set_replace(true);
      return request;
    case 6:
      return Naming(&Request::mutable_merge, victim);
    case 7:
      request = Naming(&Request::mutable_export_, any);
      request.mutable_export_()->set_all_models(random() % 2 == 0);
      return request;
    case 8:
      request = Naming(&Request::mutable_add_features, victim);
      request.mutable_add_features()->add_features()->set_name(std::to_string(random() % 4));
      request.mutable_add_features()->mutable_features(0)->set_type("normal");
      return request;
    case 9:
      request = Naming(&Request::mutable_change_classes, victim);
      (*request.mutable_change_classes()->mutable_names())["c0"] = "c1";
      request.mutable_change_classes()->set_join(true);
      return request;
    case 10:
      return Naming(&Request::mutable_show, any);
    case 11:
      return Naming(&Request::mutable_quality, any);
    case 12:
      *request.mutable_predict()->mutable_events() = EventsOf(any, batch);
      return request;
    case 13:
      request.mutable_progress()->set_producer("publisher");
      request.mutable_progress()->set_on_feed(true);
      return request;
    case 14:
      return Learning(EventsOf(victim, batch));
    case 15:
      request = Naming(&Request::mutable_snapshot, victim);
      request.mutable_snapshot()->set_name("s");
      request.mutable_snapshot()->set_remove(random() % 4 == 0);
      return request;
    case 16:
      request = Naming(&Request::mutable_rollback, victim);
      request.mutable_rollback()->set_to("s");
      return request;
    case 17:
      return Naming(&Request::mutable_snapshots, any);
    case 18:
      request = Naming(&Request::mutable_retract, victim);
      request.mutable_retract()->set_column("x0");
      return request;
    case 19:
      request = Naming(&Request::mutable_pending, any);
      request.mutable_pending()->set_count(3);
      return request;
    case 20:
      request = Naming(&Request::mutable_event, any);
      request.mutable_event()->set_id("client/1/0");
      return request;
    default:
      random() % 2 == 0 ? request.mutable_status()->Clear()
                        : request.mutable_refusals()->set_count(9);
      return request;
  }
}

// The one whose seed ends in 0 also stands in for the daemon's timer.
void Administer(InProcess& daemon, int seed, const Batch& batch, const std::string& file,
                const std::atomic<int>& senders) {
  std::mt19937_64 random(seed);
  for (int count = 0; senders > 0 || count < 100; ++count) {
    const Request request = RandomCommand(random, batch);
    daemon.Ask(request, std::to_string(seed),
               request.has_import() || request.has_merge() ? file : "");
    if (seed % 10 == 0 && count % 16 == 0) daemon.service.Tend();
  }
}

class Races : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(, Races, testing::Range(0, 3));

TEST_P(Races, NoRowIsLostOrDoubledAndARestartFindsTheSame) {
  const Folder folder;
  std::optional<InProcess> daemon(std::in_place, folder.path(),
                                  daemon::Listeners{.on_batch = [](auto) {}});
  daemon->Ask(Creating("kept", {}));
  daemon->Ask(Creating("other", {.kind = "lda"}));

  const Batch batch = Population().Draw(kRows);
  const Model stored = Trained({.kind = "lda"}, WithIds(batch));
  const auto events = [&](const std::string& producer, std::size_t i) {
    return EventsOf(i % 3 == 0 ? "other" : "kept",
                    WithIds(batch, fmt::format("{}/{}/", producer, i)), producer, i * kRows);
  };

  std::atomic<int> senders = 3;
  std::vector<std::jthread> threads;
  threads.emplace_back([&] {
    for (std::size_t i = 0; i < kBatches; ++i) {
      daemon->Publish(events("publisher", i).SerializeAsString());
      daemon->Publish(EventsOf(i % 2 == 0 ? "a" : "b", batch).SerializeAsString());
      if (i % 4 == 0) daemon->AwaitFeed();
    }
    --senders;
  });

  // One producer on two connections, as after it has reconnected.
  for (const char* connection : {"old", "new"}) {
    threads.emplace_back([&, connection] {
      for (std::size_t i = 0; i < kBatches; ++i) {
        const Request request = Learning(events("client", i));
        if (i % 4 != 3) {
          daemon->Send(request.SerializeAsString(), connection);
        } else {
          EXPECT_TRUE(daemon->Ask(request, connection).has_outcome());
        }
      }
      --senders;
    });
  }
  for (int admin = 0; admin < 3; ++admin) {
    threads.emplace_back([&, admin, file = BackupOf({{"a", &stored}})] {
      Administer(*daemon, 10 * GetParam() + admin, batch, file, senders);
    });
  }
  threads.clear();
  daemon->AwaitFeed();

  std::map<std::string, Model> models;
  for (const auto& snapshot : daemon->service.registry.List("", "", 9)) {
    models.emplace(snapshot->summary().name(), daemon->Get(snapshot->summary().name()));
  }
  EXPECT_EQ(models.at("other").classifier().learned(), 2 * kRows * kBatches / 3);
  EXPECT_EQ(models.at("kept").classifier().learned(), 4 * kRows * kBatches / 3);
  EXPECT_EQ(daemon->service.storage.publishers().Find("publisher").sequence(), kRows * kBatches);

  daemon->service.Close();
  daemon.emplace(folder.path());
  EXPECT_EQ(daemon->service.registry.Totals().models(), models.size());
  for (const auto& [name, model] : models) EXPECT_TRUE(SameState(daemon->Get(name), model)) << name;
}

}  // namespace
}  // namespace efda::test
