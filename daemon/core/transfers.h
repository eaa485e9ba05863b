// Moves model files out of the daemon and into it, a piece at a time. It waits for hosts and for
// the disk, so it has a thread of its own if the service has any.
#pragma once

#include <utility>

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include <map>

#include "daemon/core/command.h"
#include "wire/model_file.h"

namespace efda::daemon {

// A file that is being imported or merged. What is left of it in storage is erased in the end.
struct Upload {
  Upload(Service& all, const v1::Request& request);
  ~Upload();

  void Add(std::string_view piece);

  Service& service;
  wire::ModelFileReader reader;
  std::uint64_t offset = 0;
  bool is_whole = false;
  std::set<std::string> names;  // In the file.

  std::vector<StoredModel> staged;  // For an import.
  std::optional<Model> merged;      // For a merge: the one of its name, or else the first.

 private:
  void Stage(wire::NamedState named, LogContents log, const std::string& new_name);

  ModelStore next_;
  WriteBatch next_batch_;
};

class Transfers {
 public:
  explicit Transfers(Service& service) : service_(service) {
    if (service.has_threads()) thread_.emplace(1);
  }

  // From any thread.
  void Post(std::function<void()> job);
  void Tend();
  void Stop();

  // For jobs. The first answers an export. The second takes a piece of a file; if that was the
  // last, it gives the exchange its upload and returns true.
  void Send(Exchange& exchange);
  bool Receive(Exchange& exchange);

 private:
  struct Download;
  struct Transfer {
    std::shared_ptr<Download> download;
    std::shared_ptr<Upload> upload;
    Host::Steady::time_point last_use;
    bool has_ended = false;
  };

  void MakeRoom();
  Transfer& Find(const v1::Request& request);
  void AddModel(Download& download);
  void NextPieces(Download& download, std::size_t bytes);

  Service& service_;
  std::map<std::uint64_t, Transfer> transfers_;
  std::optional<boost::asio::thread_pool> thread_;  // Last, so that it ends before what it uses.
};

}  // namespace efda::daemon
