// Owns a model and its shadows. All work on them is a job on its strand, and only a job gets a
// Host& to work with. It stores what they have changed together with the counts of those who sent
// that.
#pragma once

#include <utility>

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>

#include <functional>
#include <list>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "daemon/core/event_format.h"
#include "daemon/core/service.h"
#include "daemon/core/source_health.h"

namespace efda::daemon {

// The socket that the daemon binds, or an upstream publisher.
struct FeedSource {
  EventFormat format;
  SourceHealth health;
};

// Messages of the feed that wait for their host. They follow one another, for one model.
struct FeedRun {
  struct Entry {
    Payload payload;
    std::size_t rows = 0;
  };

  std::shared_ptr<const void> owner;  // As that of Frames.
  FeedSource* source = nullptr;
  std::string model;
  std::vector<Entry> messages;
  std::size_t rows = 0;
  std::uint64_t sequence = 0;   // Of the first.
  PublisherOffsets::Hold hold;  // If they are numbered.
  std::size_t refused = 0;
};

class Host : public std::enable_shared_from_this<Host> {
 public:
  using Job = std::function<void(Host&)>;
  using Steady = std::chrono::steady_clock;

  Host(Service& service, std::string name);

  // ---- From any thread.

  // Post() runs a job soon. Submit() waits until the models may be loaded and the disk has caught
  // up. Visit() finds the host that has the model when the job's turn comes; an idle one runs it at
  // once.
  enum class Loads : std::uint8_t { kNothing, kModel, kAll };
  void Post(Job job);
  void Submit(Job job);
  static void Visit(Service& service, const std::string& model, Loads loads, Job job);

  // True if a job must be submitted to take it. That takes them until there are none.
  bool Enqueue(FeedRun run);
  std::list<FeedRun> Dequeue(std::size_t most);

  void ExpireSoon();

  // Runs a job at once, while the service has no threads.
  void RunNow(const Job& job) {
    TakeAdopted();
    Run(job);
  }

  // For the registry.
  void Adopt(std::unique_ptr<HostedModel> model);
  void Disown(std::uint64_t id);

  // ---- For jobs.

  [[nodiscard]] Service& service() const { return service_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  // A long job calls this to catch up with the registry.
  void TakeAdopted();

  // Null, or an error, if there is no such model.
  HostedModel* Find(const std::string& model);
  HostedModel& Get(const std::string& model);

  // Those that get this one's events too.
  std::vector<HostedModel*> ShadowsOf(const std::string& model);

  // Throws if the name is taken.
  HostedModel& Add(const std::string& name, Model model);
  void Reset(const std::string& model);
  void Delete(const std::string& model);

  // The model that this one would be on first use. Throws if none would.
  [[nodiscard]] Model Unused(const std::string& model) const;

  // Shows the model, or that one.
  void Read(const std::string& name, const std::function<void(const Model&)>& read) {
    HostedModel* model = Find(name);
    model != nullptr ? read(model->Read()) : read(Unused(name));
  }

  // As MessageReader's, for this model.
  void ReadJson(const std::string& model, std::string_view json, const ReaderOptions& options,
                Chunk& chunk);

  // Lets a producer's count change here, or returns the host that must flush first.
  std::optional<std::string> Pin(const std::string& producer);
  void NoteApplied(const PublisherOffsets::Hold& hold, std::size_t refused);

  // Has the changes so far on disk well within 200 ms, if there are any.
  void StoreSoon();

  // Calls back, on another thread, once they are. A client that has other requests under way can
  // spare a moment, in which more of them join the commit.
  void WhenStored(std::function<void()> callback, bool can_wait);

  // Hands them to the committer now.
  void Flush(bool checkpoints = false, std::function<void()> on_stored = nullptr);

 private:
  // Its models leave memory once they are stored as checkpoints.
  enum class Unloading : std::uint8_t { kNo, kAfterNextFlush, kAfterThisFlush };

  void Admit(const Job& job, const std::string& only);
  [[nodiscard]] MemoryBudget::Need NeedOf(const std::string& only) const;
  void Run(const Job& job);
  void NoteUse();
  [[nodiscard]] std::size_t UnstoredBytes() const;
  void FlushBy(Steady::time_point due);
  void OnStored();
  void Release(bool is_in_use);
  void FlushToUnload();

  Service& service_;
  const std::string name_;
  boost::asio::strand<boost::asio::io_context::executor_type> strand_;

  std::mutex mutex_;  // For these four, which other threads change.
  std::list<FeedRun> inbox_;
  bool is_draining_ = false;
  std::vector<std::unique_ptr<HostedModel>> adopted_;
  std::vector<std::uint64_t> disowned_;

  std::atomic<bool> is_expiring_ = false;

  std::vector<std::unique_ptr<HostedModel>> models_;
  std::shared_ptr<MemoryBudget::Holder> holder_;  // While any is loaded.
  Unloading unloading_ = Unloading::kNo;

  // For the next flush.
  WriteBatch batch_;
  std::set<std::string> pinned_;
  std::map<const void*, PublisherOffsets::Hold> holds_;  // The first of each publisher.
  std::set<std::string> gone_;                           // Models that were reset or deleted.
  std::optional<Steady::time_point> due_;
  boost::asio::steady_timer timer_;
  int unfinished_flushes_ = 0;
};

}  // namespace efda::daemon
