// Stores the state's changes on a thread of its own. While one commit is being written the next one
// gathers, so a single sync serves many requests. A model that is busy joins a later commit.
#pragma once

#include <functional>
#include <future>
#include <string>
#include <utility>
#include <vector>

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>

#include "daemon/service/state.h"

namespace efda::daemon {

class Journal {
 public:
  using Callback = std::function<void()>;

  // Loads the file into `state`, which must outlive this. Throws if the file cannot be used.
  Journal(Loop& loop, Lanes& lanes, const Path& path, State& state);

  // The state may have changed: has it on disk well within 200 ms.
  void StoreSoon();

  // Calls back, on the loop, once the model as it is now is on disk, with all that is tied to it.
  // Waits out any failure. A client that has other requests under way can spare a moment, in
  // which more of them join the commit.
  void WhenStored(const std::string& model, Callback callback, bool can_wait = false);

  // Why the last commit failed. Empty if it did not.
  [[nodiscard]] const std::string& error() const { return error_; }

  // For when the loop has stopped: stores everything, as checkpoints. Throws if it cannot.
  void Close();

 private:
  struct Delay {
    boost::asio::steady_timer timer;
    bool is_running = false;
    bool is_over = false;
  };

  [[nodiscard]] bool is_ready() const { return !outcome_.valid() && error_.empty(); }

  void Start(Delay& delay, std::chrono::milliseconds length);
  void Gather();
  void Ask(const std::string& model);
  void Submit(const std::string& model);
  bool Collect(const std::string& model);
  void WriteSoon();
  void Write();
  std::string WriteNow();
  void Finish();
  void Flush();

  Loop& loop_;
  Lanes& lanes_;
  State& state_;
  store::Store store_;
  Delay for_all_;      // Until what nobody waits for is stored.
  Delay for_patient_;  // Until what clients can wait for is.
  boost::asio::steady_timer retry_;

  Ties::Bundle next_;
  Ties::Bundle writing_;
  std::future<std::string> outcome_;  // Of `writing_`: an error, or nothing.
  std::string error_;
  boost::asio::thread_pool writer_{1};  // Last, so that it ends before what it uses.
};

}  // namespace efda::daemon
