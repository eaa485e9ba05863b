// The models that have something to store, in bundles. Each bundle goes into a commit whole, and
// apart from the others, so a busy model holds up only those that it is tied to: its shadows, and
// those whose changes one producer's count covers.
#pragma once

#include <functional>
#include <list>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "daemon/service/commit.h"

namespace efda::daemon {

class Ties {
 public:
  struct Bundle {
    void Append(Bundle other);

    std::vector<std::string> models;             // They need not exist.
    Commit changes;                              // Those that have been copied so far.
    std::vector<std::function<void()>> waiting;  // To be called once it is on disk.
    bool is_urgent = false;
  };

  // The model's bundle, which is new if it had none.
  Bundle& Add(const std::string& model) { return *Place(model); }
  void Tie(const std::string& model, const std::string& other);

  // Both are empty for a model that is in no bundle.
  [[nodiscard]] std::vector<std::string> ModelsWith(const std::string& model) const;
  Bundle Take(const std::string& model);

  [[nodiscard]] const std::list<Bundle>& bundles() const { return bundles_; }

 private:
  using Iterator = std::list<Bundle>::iterator;

  Iterator Place(const std::string& model);

  std::list<Bundle> bundles_;
  absl::flat_hash_map<std::string, Iterator> places_;
};

}  // namespace efda::daemon
