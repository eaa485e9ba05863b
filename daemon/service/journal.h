// Stores the state's changes on a thread of its own. While one commit is being written the next one
// gathers, so a single sync serves many requests.
#pragma once

#include <functional>
#include <future>
#include <string>
#include <utility>
#include <vector>

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>

#include "daemon/service/state.h"

namespace efda::daemon {

class Journal {
 public:
  using Callback = std::function<void()>;

  // Loads the file into `state`, which must outlive this. Throws if the file cannot be used.
  Journal(boost::asio::io_context& io, const Path& path, State& state);

  // The state may have changed: has it on disk well within 200 ms.
  void StoreSoon();

  // Calls back, on Asio's thread, once the state as it is now is on disk. Waits out any failure.
  void WhenStored(Callback callback);

  // Why the last commit failed. Empty if it did not.
  [[nodiscard]] const std::string& error() const { return error_; }

  // Stores everything, as checkpoints, before it returns. Throws if it cannot.
  void Close();

 private:
  struct Result {
    std::string error;
    std::vector<std::string> keys;  // If it failed.
  };

  void StartAfter(std::chrono::milliseconds delay);
  void Start();
  Result Write(Commit& commit);
  void Finish();

  boost::asio::io_context& io_;
  State& state_;
  store::Store store_;
  boost::asio::steady_timer timer_;
  bool timer_is_set_ = false;
  bool is_overdue_ = false;  // The next commit is to start as soon as this one ends.

  std::future<Result> writing_;
  std::vector<Callback> waiting_for_this_;
  std::vector<Callback> waiting_for_next_;
  std::string error_;
  boost::asio::thread_pool writer_{1};  // Last, so that it ends before what it uses.
};

}  // namespace efda::daemon
