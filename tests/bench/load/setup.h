// What one efda_load process is to do. cell.py describes the operations.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace efda::bench {

enum class Operation : std::uint8_t {
  kLearn,
  kPredict,
  kBoth,
  kIds,
  kPending,
  kLate,
  kExplain,
  kMerge,
  kRestart
};

struct Setup {
  Operation operation = Operation::kBoth;
  std::vector<std::string> models;  // They get a block each in turn.
  std::size_t block = 0;            // Events.
  std::size_t features = 0;
  std::size_t classes = 0;

  std::string endpoint;  // efdad's control endpoint, a port, or BROKERS/TOPIC.

  // For HTTP.
  std::string token;
  std::size_t connections = 1;

  // Files.
  std::string values;  // Row-major float32; for Vowpal Wabbit and HTTP, their text.
  std::string labels;  // A uint32 for each row: its class, which is named by its number from 1.
  std::string backup;  // The models that an embedded engine starts from.
  std::string shard;   // The export that is merged.

  [[nodiscard]] bool is_unlabelled() const {
    return is_query() || operation == Operation::kPending || operation == Operation::kLate;
  }

  [[nodiscard]] bool is_query() const {
    return operation == Operation::kPredict || operation == Operation::kExplain;
  }
};

inline constexpr const char* kExplanationOutputs = "explanation,novelty";

}  // namespace efda::bench
