#include "input/json_keys.h"

#include <algorithm>
#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "base/limits.h"
#include "input/file_columns.h"

namespace efda {
namespace {

// The column of the keys that the outermost object pools.
constexpr const char* kOtherKeys = "*";

// An object pools its keys if it has more than so many, and mostly under a quarter of them. After
// the first lines it may gain as many again.
constexpr std::size_t kNestedKeys = 100;
constexpr std::size_t kOutermostKeys = 1'024;

// The first lines can show so many keys, which bounds the memory. Others are pooled.
constexpr std::size_t kFirstKeys = 32'768;

}  // namespace

JsonKeys::JsonKeys(const ReaderOptions& options) {
  std::vector<std::string> whole = options.ignored_columns;
  whole.push_back(options.label_column.value_or("label"));
  whole.push_back(options.id_column.value_or("id"));
  whole.push_back(options.weight_column.value_or("none"));
  whole.push_back(options.time_column.value_or("none"));
  std::erase(whole, "none");
  for (const std::string& path : whole) {
    Name(path);
    whole_.insert(absl::AsciiStrToLower(path));
  }

  for (const auto& [path, type] : options.known_features) {
    Name(path);
    if (type == ValueType::kSparse) sparse_.insert(absl::AsciiStrToLower(path));
  }
  root_ = std::move(*Make(kOtherKeys));
}

void JsonKeys::Name(const std::string& path) {
  const std::string lower = absl::AsciiStrToLower(path);
  named_.insert(lower);
  for (std::size_t end = 0; end < lower.size(); ++end) {
    if (lower[end] == '.' || lower[end] == '[') named_.insert(lower.substr(0, end));
  }
}

bool JsonKeys::IsNamed(const std::string& path) const {
  return named_.contains(absl::AsciiStrToLower(path));
}

std::unique_ptr<JsonKey> JsonKeys::Make(std::string path) const {
  const std::string lower = absl::AsciiStrToLower(path);
  return std::make_unique<JsonKey>(JsonKey{.path = std::move(path),
                                           .is_whole = whole_.contains(lower),
                                           .pools = sparse_.contains(lower),
                                           .most_children = is_settled_ ? kNestedKeys : SIZE_MAX});
}

JsonKey* JsonKeys::Child(JsonKey& object, std::string_view name) {
  const std::size_t place = object.next;
  if (place == object.recent.size() || object.recent[place]->name != name) {
    JsonKey* const child = FindOrAdd(object, name);
    if (child == nullptr) return nullptr;

    object.recent.resize(std::max(object.recent.size(), place + 1));
    object.recent[place] = child;
  }

  ++object.next;
  ++object.recent[place]->uses;
  return object.recent[place];
}

JsonKey* JsonKeys::FindOrAdd(JsonKey& object, std::string_view name) {
  auto child = object.children.find(absl::string_view(name.data(), name.size()));
  if (child == object.children.end()) {
    std::string path = &object == &root_ ? "" : object.path + '.';
    path += name;

    const bool has_room = !object.pools && object.children.size() < object.most_children &&
                          (is_settled_ || ++keys_ <= kFirstKeys) &&
                          path.size() <= limits::kTextBytes;
    if (!has_room && !IsNamed(path)) return nullptr;
    child = object.children.emplace(name, Make(std::move(path))).first;
    child->second->name = name;
  }
  return child->second.get();
}

JsonKey& JsonKeys::Element(JsonKey& array, std::size_t index) {
  if (index == array.elements.size()) {
    CheckName("", ++elements_);
    array.elements.push_back(Make(fmt::format("{}[{}]", array.path, index)));
  }
  return *array.elements[index];
}

void JsonKeys::Settle() {
  Settle(root_);
  is_settled_ = true;
}

// The outermost object keeps the keys that most rows have, since those are its ordinary columns.
void JsonKeys::Settle(JsonKey& key) {
  const bool is_root = &key == &root_;
  const std::size_t many = is_root ? kOutermostKeys : kNestedKeys;
  const std::size_t count = key.children.size();

  std::size_t uses = 0;
  for (const auto& [name, child] : key.children) uses += child->uses;
  const bool is_sparse = count > many && 4 * uses < count * key.objects;

  if (is_sparse || (!is_root && count > limits::kFeatures)) {
    key.pools = true;
    key.recent.clear();
    absl::erase_if(key.children, [&](const auto& entry) {
      const JsonKey& child = *entry.second;
      return !IsNamed(child.path) && (!is_root || 2 * child.uses < key.objects);
    });
  }

  key.most_children = count + many;
  for (const auto& [name, child] : key.children) Settle(*child);
}

}  // namespace efda
