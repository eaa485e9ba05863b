#include "input/reading.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace efda {
namespace {

std::string Describe(const Batch& batch, std::size_t row) {
  std::vector<std::string> parts;
  const auto numbers = batch.numbers.As<double>().subspan(row * batch.width(), batch.width());
  for (const double number : numbers) {
    parts.push_back(fmt::format("{}={}", batch.names.at(parts.size()), number));
  }
  for (const TextColumn& column : batch.categories) {
    parts.push_back(fmt::format("{}='{}'", column.name, column[row]));
  }

  if (!batch.labels.absent()) parts.push_back(fmt::format("label:{}", batch.labels[row]));
  if (!batch.ids.absent()) parts.push_back(fmt::format("id:{}", batch.ids[row]));
  if (!batch.weights.empty()) parts.push_back(fmt::format("weight:{}", batch.weights[row]));
  return fmt::to_string(fmt::join(parts, " "));
}

}  // namespace

void Reading::Add(const Chunk& chunk) {
  EXPECT_NO_THROW(chunk.batch.Check());
  EXPECT_EQ(chunk.lines.size(), chunk.batch.rows);

  chunks.push_back(chunk);
  for (std::size_t row = 0; row < chunk.batch.rows; ++row) {
    rows.push_back(Describe(chunk.batch, row));
  }
  for (const LineError& error : chunk.errors) {
    errors.push_back(fmt::format("{} {}: {}", error.line, error.column, error.message));
  }
}

Reading ReadPath(const std::string& path, const ReaderOptions& options) {
  Reading reading;
  try {
    EventReader reader(path, options);
    for (Chunk chunk; reader.Read(chunk);) reading.Add(chunk);
  } catch (const Error& error) {
    reading.failure = error.what();
  }
  return reading;
}

Reading ReadText(std::string_view text, const ReaderOptions& options) {
  const std::string path = fmt::format("{}efda-input-{}", testing::TempDir(), getpid());
  std::ofstream(path, std::ios::binary) << text;

  Reading reading = ReadPath(path, options);
  std::filesystem::remove(path);
  return reading;
}

std::vector<std::string> RowsOf(std::string_view text, const ReaderOptions& options) {
  const Reading reading = ReadText(text, options);
  EXPECT_EQ(reading.failure, "");
  EXPECT_THAT(reading.errors, IsEmpty());
  return reading.rows;
}

std::string Repeated(std::string_view text, std::size_t count) {
  std::string repeated;
  for (std::size_t copy = 0; copy < count; ++copy) repeated += text;
  return repeated;
}

}  // namespace efda
