// Values of any size on one partition of a compacted topic. A value NAME is the records of the keys
// NAME#0, NAME#1, ..., so compaction keeps exactly its latest pieces.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace efda::kafka {

// Half of what a broker takes in one message by default.
inline constexpr std::size_t kPieceBytes = std::size_t{512} * 1024;

// Puts a size and a checksum in front; and takes them off, or throws if they do not match.
std::string Seal(std::string_view body);
std::string_view Unseal(std::string_view sealed);

using PieceCounts = std::map<std::string, std::size_t>;  // By name.

class PieceWriter {
 public:
  // Without a value, the record is a tombstone.
  using Send = std::function<void(std::string_view key, std::optional<std::string_view> value)>;

  // `stored` is what the partition holds already.
  explicit PieceWriter(Send send, PieceCounts stored = {})
      : send_(std::move(send)), counts_(std::move(stored)) {}

  // An empty value is none.
  void Replace(const std::string& name, std::string_view bytes);
  void Append(const std::string& name, std::string_view bytes);

  [[nodiscard]] const PieceCounts& counts() const { return counts_; }

 private:
  Send send_;
  PieceCounts counts_;
};

// Takes all of a partition's records, in order, and then has its values.
class PieceCollector {
 public:
  void Add(std::string_view key, std::optional<std::string_view> value);

  [[nodiscard]] PieceCounts Counts() const;

  // Removes a value. Throws if a piece of it is missing.
  std::string Take(const std::string& name);

 private:
  std::map<std::string, std::map<std::size_t, std::string>, std::less<>> pieces_;
};

// Follows one sealed value through its versions. It skips those that compaction has thinned out.
class PieceFollower {
 public:
  explicit PieceFollower(std::string name) : name_(std::move(name)) {}

  // Gives the sealed value that this record completes.
  std::optional<std::string> Add(std::string_view key, std::string_view value);

 private:
  std::string name_;
  std::string sealed_;
  std::size_t next_ = 0;
};

}  // namespace efda::kafka
