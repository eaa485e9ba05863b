#include "cli/commands/resume.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <xxhash.h>

#include "base/text.h"
#include "cli/output/quantities.h"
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
  return Mix(Mix(digest, batch.ids[row]), batch.labels[row]);
}

}  // namespace

Resume::Resume(const std::optional<std::string>& token, const std::string& model)
    : digest_(Mix(0, ModelName(model))) {
  const std::vector<std::string> parts = absl::StrSplit(token.value_or(RandomName()), ':');
  producer_ = parts[0];
  if (producer_.empty() || TextFault(producer_) || parts.size() > 2 ||
      (parts.size() == 2 && !absl::SimpleAtoi(parts[1], &acknowledged_))) {
    throw Error(
        Cause::kInvalid,
        "--resume takes a name without a colon, or the token that efda learn printed; got {}",
        Quoted(token.value_or("")));
  }
}

void Resume::Start(const v1::Producer& at_daemon) {
  at_daemon_ = at_daemon;
  if (at_daemon.sequence() < acknowledged_) {
    throw Error(
        Cause::kInvalid,
        "cannot resume: {} had been acknowledged, and this daemon knows of {}. It is another "
        "daemon, or it has forgotten that run",
        Counted(acknowledged_, "row"), at_daemon.sequence());
  }
  if (at_daemon.sequence() > 0 && at_daemon.model().empty()) {
    throw Error(Cause::kInvalid,
                "cannot resume: that run's model has been reset, replaced or deleted");
  }
}

std::uint64_t Resume::Add(const Batch& batch) {
  std::vector<double> values;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    digest_ = MixRow(digest_, batch, row, values);
    if (rows_ + 1 == at_daemon_.sequence() && digest_ != at_daemon_.mark()) {
      throw Error(Cause::kInvalid,
                  "cannot resume: the model, or the first {}, are not the same as before",
                  Counted(at_daemon_.sequence(), "row"));
    }
    ++rows_;
  }
  return digest_;
}

void Resume::End() const {
  if (is_verified()) return;
  throw Error(Cause::kInvalid, "cannot resume: the daemon has {} of that run, and the file only {}",
              Counted(at_daemon_.sequence(), "row"), rows_);
}

std::string Resume::Token(std::uint64_t confirmed) const {
  return fmt::format("{}:{}", producer_, confirmed);
}

}  // namespace efda::cli
