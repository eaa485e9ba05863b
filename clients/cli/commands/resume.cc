#include "cli/commands/resume.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <xxhash.h>

#include "base/text.h"
#include "engine/engine.h"

namespace efda::cli {
namespace {

std::uint64_t Mix(std::uint64_t digest, std::string_view bytes) {
  return bytes.empty() ? digest : XXH3_64bits_withSeed(bytes.data(), bytes.size(), digest);
}

// Missing values count for nothing, since a column without any may or may not be in the batch.
std::uint64_t MixRow(std::uint64_t digest, const Batch& batch, std::size_t row,
                     std::vector<double>& values) {
  values.clear();
  std::ranges::copy_if(batch.numbers.As<double>().subspan(row * batch.width(), batch.width()),
                       std::back_inserter(values), [](double x) { return !std::isnan(x); });
  digest = XXH3_64bits_withSeed(values.data(), values.size() * sizeof(double), digest);

  for (const TextColumn& column : batch.categories) digest = Mix(digest, column[row]);
  const std::span<const double> shares = batch.Shares(row);
  digest = Mix(digest, {reinterpret_cast<const char*>(shares.data()), shares.size_bytes()});
  return Mix(digest, batch.labels[row]);
}

}  // namespace

Resume::Resume(const std::optional<std::string>& token, const std::string& model)
    : producer_(token.value_or(RandomName())), points_{{.digest = Mix(0, ModelName(model))}} {
  const std::vector<std::string> parts = absl::StrSplit(producer_, ':');
  if (parts.size() == 1 && !producer_.empty() && !TextFault(producer_)) return;

  if (parts.size() != 3 || TextFault(parts[0]) || !absl::SimpleAtoi(parts[1], &given_.rows) ||
      !absl::SimpleHexAtoi(parts[2], &given_.digest)) {
    throw Error(Cause::kInvalid,
                "--resume takes a name without a colon, or the token that efda "
                "learn printed; got {}",
                Quoted(producer_));
  }
  producer_ = parts[0];
}

void Resume::CheckDaemon(std::uint64_t daemon_rows) const {
  if (daemon_rows >= given_.rows) return;
  throw Error(
      Cause::kInvalid,
      "cannot resume: {} rows were acknowledged, and this daemon knows of {}. It is another "
      "daemon, or it has forgotten that run",
      given_.rows, daemon_rows);
}

void Resume::Add(const Batch& batch, std::uint64_t confirmed) {
  Point point = points_.back();
  std::vector<double> values;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    point = {point.rows + 1, MixRow(point.digest, batch, row, values)};
    if (point.rows != given_.rows || point.digest == given_.digest) continue;

    has_other_rows_ = true;
    throw Error(Cause::kInvalid,
                "cannot resume: the model, or the first {} rows, are not the same "
                "as before",
                given_.rows);
  }

  points_.push_back(point);
  while (points_.size() > 1 && points_[1].rows <= confirmed) points_.pop_front();
}

void Resume::CheckEnd(std::uint64_t daemon_rows) const {
  if (points_.back().rows >= daemon_rows) return;
  throw Error(Cause::kInvalid,
              "cannot resume: the daemon has {} rows of that run, and the file only {}",
              daemon_rows, points_.back().rows);
}

std::string Resume::Token(std::uint64_t confirmed) const {
  Point latest = given_;
  for (const Point& point : points_) {
    if (point.rows <= confirmed && point.rows > latest.rows) latest = point;
  }
  return fmt::format("{}:{}:{:x}", producer_, latest.rows, latest.digest);
}

}  // namespace efda::cli
