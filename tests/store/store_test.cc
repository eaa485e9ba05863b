#include "store/store.h"

#include "testing/errors.h"
#include "testing/faulty_disk.h"

namespace efda::test {
namespace {

using store::Change;
using store::Store;
using testing::HasSubstr;
using Fault = FaultyDisk::Fault;
using Records = std::map<std::string, std::vector<std::string>>;

const std::string kName = "state.db";
const std::string kLog = kName + "-wal";

void Ignore(std::string_view /*key*/, std::string_view /*record*/) {}

Store::Reader Into(Records& records) {
  return [&records](auto key, auto record) { records[std::string(key)].emplace_back(record); };
}

Records Read(const Folder& folder) {
  Records records;
  const Store store(folder / kName, Into(records));
  return records;
}

Records After(Records records, const std::vector<Change>& changes) {
  for (const Change& change : changes) {
    if (change.clears) records.erase(change.key);
    for (const std::string& record : change.added) records[change.key].push_back(record);
  }
  return records;
}

// Comparisons of records are not printed, because they are long.
class StoreTest : public testing::Test {
 protected:
  std::vector<Change> RandomChanges(std::size_t largest = 3000) {
    std::vector<Change> changes(2);
    for (Change& change : changes) {
      change = {.key = std::to_string(random_() % 3), .clears = random_() % 3 == 0};
      change.added.emplace_back(random_() % largest, static_cast<char>(random_()));
    }
    return changes;
  }

  void Commit(Store& store, const std::vector<Change>& changes) {
    pending_ = After(committed_, changes);
    store.Commit(changes);
    committed_ = pending_;
  }

  // The files of a store that was closed, or whose process was killed.
  Files Filled(bool killed) {
    const Folder folder;
    committed_.clear();
    for (int run = 0;; ++run) {
      std::optional<Store> store(std::in_place, folder / kName, Ignore);
      for (int commit = 0; commit < 3; ++commit) Commit(*store, RandomChanges());
      if (!killed) store.reset();
      if (run == 1) return folder.files();
    }
  }

  void ExpectWholeAfterPowerLoss(double survival) {
    const Records found = Read(Folder(disk_.AfterPowerLoss(folder_.path(), survival, random_)));
    EXPECT_TRUE(found == committed_ || found == pending_) << "survival " << survival;
  }

  // Returns whether the files were refused. If not, they must give exactly the right records.
  bool IsRefused(const Files& files) {
    const Folder folder(files);
    try {
      EXPECT_TRUE(Read(folder) == committed_);
      return false;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr(folder / kName));
      EXPECT_TRUE(folder.files() == files) << "touched, after: " << error.what();
      return true;
    }
  }

  FaultyDisk disk_;
  const Folder folder_;
  std::mt19937_64 random_{1};
  Records committed_;
  Records pending_;
};

TEST_F(StoreTest, KeepsEachKeysRecordsInOrder) {
  const std::string binary("\0\xff", 2);
  {
    Store store(folder_ / kName, Ignore);
    store.Commit({{"a", false, {"1", ""}}, {"b", false, {"2"}}, {binary, false, {binary}}});
    store.Commit({{"a", false, {"3"}}, {"b", true, {"4"}}, {"c", false, {"5"}}, {"c", true}});
  }
  EXPECT_EQ(Read(folder_), (Records{{"a", {"1", "", "3"}}, {"b", {"4"}}, {binary, {binary}}}));
  EXPECT_EQ(folder_.files().size(), 1);
}

TEST_F(StoreTest, APathIsNoUri) {
  const Path before = std::filesystem::current_path();
  current_path(folder_.path());
  EXPECT_NO_THROW(Store("file:" + kName, Ignore).Commit(RandomChanges()));
  current_path(before);
  EXPECT_THAT(folder_.files(), testing::ElementsAre(testing::Key("file:" + kName)));
}

TEST_F(StoreTest, ItsFilesArePrivate) {
  Store store(folder_ / kName, Ignore);
  Commit(store, RandomChanges());
  for (const auto& [name, bytes] : folder_.files()) {
    EXPECT_EQ(status(folder_ / name).permissions(), std::filesystem::perms(0600)) << name;
  }
}

TEST_F(StoreTest, PowerMayFailBeforeAnyWriteOrSync) {
  std::optional<Store> store(std::in_place, folder_ / kName, Ignore);
  store.reset();

  // Stores that are opened to look at what survived use the same disk.
  int moments = 0;
  bool is_looking = false;
  disk_.BeforeEachChange([&] {
    if (std::exchange(is_looking, true)) return;
    for (const double survival : {0.0, 0.5, 0.9, 1.0}) ExpectWholeAfterPowerLoss(survival);
    ++moments;
    is_looking = false;
  });

  for (int run = 0; run < 3; ++run) {
    store.emplace(folder_ / kName, Ignore);
    for (int commit = 0; commit < 4; ++commit) Commit(*store, RandomChanges(20'000));
    store.reset();
  }
  disk_.BeforeEachChange(nullptr);
  RecordProperty("moments", moments);
  EXPECT_GT(moments, 100);
}

TEST_F(StoreTest, PowerMayFailWhileTheLogIsFoldedInAndReused) {
  Store store(folder_ / kName, Ignore);
  const auto folded = [&] { return file_size(folder_ / kName) > 100'000; };
  do {
    Commit(store, {{"a", true, {std::to_string(random_())}}});
  } while (file_size(folder_ / kLog) < 4'000'000 && !folded());
  ASSERT_FALSE(folded());

  bool is_looking = false;
  disk_.BeforeEachChange([&] {
    if (std::exchange(is_looking, true)) return;
    ExpectWholeAfterPowerLoss(random_() % 2 == 0 ? 0 : 0.7);
    is_looking = false;
  });
  while (!folded()) Commit(store, RandomChanges(60'000));
  for (int commit = 0; commit < 2; ++commit) Commit(store, RandomChanges());
  disk_.BeforeEachChange(nullptr);
}

TEST_F(StoreTest, AFailedCommitThrowsAndALaterOneWorks) {
  Store store(folder_ / kName, Ignore);
  for (const Fault fault : {Fault::kFull, Fault::kFailedSync}) {
    for (const std::size_t size : {100, 100'000, 3'000'000}) {
      disk_.SetFault(fault);
      EXPECT_THAT([&] { Commit(store, {{"0", true, {std::string(size, 'x')}}}); },
                  Fails(Cause::kUnavailable, kName));

      disk_.SetFault(Fault::kNone);
      for (const double survival : {0.0, 0.9, 1.0}) ExpectWholeAfterPowerLoss(survival);
      Commit(store, RandomChanges());
      for (const double survival : {0.0, 0.9, 1.0}) ExpectWholeAfterPowerLoss(survival);
    }
  }
}

// A resent event is acknowledged as a duplicate on the strength of what was read at the start.
TEST_F(StoreTest, WhatAStartReadsIsOnDisk) {
  {
    Store store(folder_ / kName, Ignore);
    Commit(store, RandomChanges());
    disk_.SetFault(Fault::kFailedSync);  // Leaves the files as a kill before the sync would.
    EXPECT_THROW(Commit(store, RandomChanges()), Error);
  }
  disk_.SetFault(Fault::kNone);

  Records read;
  const Store store(folder_ / kName, Into(read));
  ASSERT_TRUE(read == pending_);
  committed_ = read;
  ExpectWholeAfterPowerLoss(0);
}

TEST_F(StoreTest, StartsOnAFullDisk) {
  for (const bool killed : {false, true}) {
    const Files files = Filled(killed);
    disk_.SetFault(Fault::kFull);
    EXPECT_FALSE(IsRefused(files));
    disk_.SetFault(Fault::kNone);
  }
}

TEST_F(StoreTest, ACutFileIsRefused) {
  const Files files = Filled(/*killed=*/false);
  const std::size_t size = files.at(kName).size();
  for (std::size_t cut = 40; cut < size; cut += 2039) {
    IsRefused({{kName, files.at(kName).substr(0, size - cut)}});
  }
  for (const std::size_t kept : {std::size_t{0}, std::size_t{1}, size / 2, size - 40}) {
    EXPECT_TRUE(IsRefused({{kName, files.at(kName).substr(0, kept)}})) << kept;
  }
}

TEST_F(StoreTest, AFlippedBitIsRefusedOrHarmless) {
  const Files files = Filled(/*killed=*/false);
  const std::string& bytes = files.at(kName);

  // The header, and each place where one byte differs from the last: not the runs of padding.
  int refused = 0;
  for (std::size_t place = 0; place < bytes.size(); ++place) {
    if (place >= 100 && bytes[place] == bytes[place - 1]) continue;
    SCOPED_TRACE(place);
    std::string flipped = bytes;
    flipped[place] = static_cast<char>(flipped[place] ^ (1 << random_() % 8));
    refused += IsRefused({{kName, flipped}}) ? 1 : 0;
  }
  EXPECT_GT(refused, 100);
}

TEST_F(StoreTest, ADamagedOrMissingLogIsRefused) {
  const Files files = Filled(/*killed=*/true);
  EXPECT_FALSE(IsRefused(files));

  for (const std::string& name : {kName, kLog}) {
    Files changed = files;
    changed[name].clear();
    EXPECT_TRUE(IsRefused(changed)) << name;
    changed.erase(name);
    EXPECT_TRUE(IsRefused(changed)) << name;
  }

  for (std::size_t place = 0; place < files.at(kLog).size(); place += place < 64 ? 5 : 9973) {
    Files changed = files;
    changed[kLog][place] ^= 1;
    IsRefused(changed);
    changed[kLog].resize(place);
    IsRefused(changed);
  }
}

TEST_F(StoreTest, ANewerFileIsRefused) {
  Files files = Filled(/*killed=*/false);
  files[kName][63] = 99;  // The low byte of SQLite's user_version.
  EXPECT_TRUE(IsRefused(files));
  EXPECT_THAT([&] { Read(Folder(files)); }, Fails(Cause::kInvalid, "newer"));
}

TEST_F(StoreTest, ARecordThatItsReaderRefusesLeavesTheFilesAlone) {
  const Files files = Filled(/*killed=*/true);
  const Folder folder(files);
  const auto refuse = [](auto, auto) { throw Error(Cause::kMalformed, "nonsense"); };
  EXPECT_THAT([&] { const Store store(folder / kName, refuse); }, Fails(Cause::kInvalid, kName));
  EXPECT_TRUE(folder.files() == files);
}

TEST_F(StoreTest, DoesNotGrowWithTheNumberOfCommits) {
  Store store(folder_ / kName, Ignore);
  const auto size_after = [&](int commits) {
    for (int commit = 0; commit < commits; ++commit) {
      store.Commit({{"model", commit % 5 == 0, {std::string(11'000, static_cast<char>(commit))}}});
    }
    return file_size(folder_ / kName) + file_size(folder_ / kLog);
  };

  const std::uintmax_t early = size_after(200);
  EXPECT_LT(size_after(1500), early + early / 10);
}

}  // namespace
}  // namespace efda::test
