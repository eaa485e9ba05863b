// The keys of a file's JSON objects, as a tree, and which of them are columns. Where keys are
// really values, as the words of {"counts": {"cat": 2}} are, they are pooled: they become the
// entries of one sparse column, which has their object's name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "input/event_reader.h"

namespace efda {

struct JsonKey {
  std::string name;  // In its object.
  std::string path;  // That of its column, as in "card.country" or "v[0]".
  std::optional<std::uint32_t> column;

  bool is_whole = false;  // It is the label, or has another such use, so it is not flattened.
  bool pools = false;     // It takes no more keys as columns, and its list is a bag.
  bool had_bag = false;   // So its lists are bags, even those of numbers alone.

  absl::flat_hash_map<std::string, std::unique_ptr<JsonKey>> children;
  std::vector<std::unique_ptr<JsonKey>> elements;

  // The children that were looked up last, in order. Most rows have the same, which saves a search.
  std::vector<JsonKey*> recent;
  std::size_t next = 0;

  std::size_t objects = 0;  // How often it held an object.
  std::size_t uses = 0;     // How often it occurred.
  std::size_t most_children = SIZE_MAX;
};

class JsonKeys {
 public:
  explicit JsonKeys(const ReaderOptions& options);

  [[nodiscard]] JsonKey& root() { return root_; }

  // Call Enter() for each object, and then Child() for its keys. That gives null for a pooled one.
  static void Enter(JsonKey& object) {
    ++object.objects;
    object.next = 0;
  }
  JsonKey* Child(JsonKey& object, std::string_view name);
  JsonKey& Element(JsonKey& array, std::size_t index);

  // Decides which objects pool their keys, from those that have been looked up so far.
  void Settle();

 private:
  using Names = absl::flat_hash_set<std::string>;  // In lower case.

  JsonKey* FindOrAdd(JsonKey& object, std::string_view name);
  void Name(const std::string& path);
  [[nodiscard]] bool IsNamed(const std::string& path) const;
  [[nodiscard]] std::unique_ptr<JsonKey> Make(std::string path) const;
  void Settle(JsonKey& key);

  JsonKey root_;
  Names named_;  // By an option or the model, with the objects that they are in.
  Names whole_;
  Names sparse_;
  std::size_t keys_ = 0;      // Of the first lines.
  std::size_t elements_ = 0;  // Of all lists.
  bool is_settled_ = false;
};

}  // namespace efda
