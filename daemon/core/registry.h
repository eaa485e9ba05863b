// Which models there are, which host owns each, and its latest view.
//
// A host has the name of the model whose events it takes: it owns that one and its shadows. Any
// name has a host for as long as there is work for it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "base/error.h"
#include "daemon/core/hosted_model.h"
#include "efda/v1/control.pb.h"

namespace efda::daemon {

class Host;

// Safe for any threads.
class Registry {
 public:
  // The most that one answer lists.
  static constexpr std::size_t kPage = 4096;

  explicit Registry(Service& service) : service_(service) {}

  // Of a model, whether it exists or not; and by its own name.
  std::shared_ptr<Host> HostOf(const std::string& model);
  std::shared_ptr<Host> HostNamed(const std::string& name);

  // Gives all of the models to their hosts, or throws and leaves them. Without `replaces`, none of
  // their names may be taken. `commit` gets the numbers in storage of those that are replaced, and
  // runs before anybody else can see the change.
  using Commit = std::function<void(const std::vector<std::uint64_t>& replaced)>;
  void Insert(std::vector<std::unique_ptr<HostedModel>>& models, bool replaces,
              const Commit& commit);

  // For the model's host. None does anything for a model that has been replaced meanwhile.
  void Add(const HostedModel& model, const std::shared_ptr<Host>& host);  // Throws as Insert().
  void Publish(const HostedModel& model);
  void Remove(const HostedModel& model);

  // For two of one host that are about to trade names. Throws if one has been replaced.
  void Swap(const HostedModel& first, const HostedModel& second);

  // Gives a model to the host of its source, unless it has been replaced.
  void Move(std::unique_ptr<HostedModel>& model);

  // Null if there is no such model.
  [[nodiscard]] SharedView Find(const std::string& model) const;
  [[nodiscard]] Error NotFound(const std::string& model) const;

  // In order of name.
  [[nodiscard]] std::vector<SharedView> List(const std::string& prefix, const std::string& after,
                                             std::size_t most) const;
  [[nodiscard]] std::vector<std::string> ShadowsOf(const std::string& model) const;
  [[nodiscard]] v1::Status::Resources Totals() const;
  [[nodiscard]] std::vector<std::shared_ptr<Host>> Hosts() const;

 private:
  struct Entry {
    std::uint64_t id = 0;  // In storage. It tells the model from another of its name.
    std::shared_ptr<Host> host;
    SharedView view;
  };

  std::shared_ptr<Host> Named(const std::string& name);
  Entry* Current(const HostedModel& model);
  void CheckRoom(std::size_t added) const;
  void SetView(const std::string& name, Entry& entry, SharedView view);

  Service& service_;
  mutable std::mutex mutex_;
  std::map<std::string, Entry> models_;
  std::set<std::pair<std::string, std::string>> shadows_;  // Each with its source before it.
  absl::flat_hash_map<std::string, std::weak_ptr<Host>> hosts_;
  std::size_t hosts_to_sweep_at_ = 0;
  v1::Status::Resources totals_;
};

}  // namespace efda::daemon
