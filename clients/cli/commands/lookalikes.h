// Finds texts that a person takes for the same and a model does not: "ok", "OK" and "ok."; "1.5"
// and "1.50"; or two encodings of one accent or space.
#pragma once

#include <optional>
#include <string>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

namespace efda::cli {

// For one column.
class Lookalikes {
 public:
  // The earlier text that a new one looks like.
  std::optional<std::string> Add(const std::string& text);

  // It has found or seen enough, and finds no more.
  [[nodiscard]] bool done() const;

 private:
  absl::flat_hash_set<std::string> texts_;
  absl::flat_hash_map<std::string, std::string> by_look_;
};

}  // namespace efda::cli
