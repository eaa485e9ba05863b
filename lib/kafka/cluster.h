// How to reach Kafka. Properties may be secrets, so no message ever holds one's value.
#pragma once

#include <map>
#include <string>

#include "base/file.h"

namespace efda::kafka {

// librdkafka's own settings, by its own names.
using Properties = std::map<std::string, std::string>;

struct Cluster {
  std::string brokers;  // HOST:PORT, with commas between several.
  Properties properties;
};

// Reads lines of NAME=VALUE. Empty lines, and those that start with #, are skipped.
Properties ReadProperties(const Path& path);

// `text` without the values of those properties that hold passwords and keys.
std::string Redacted(std::string text, const Properties& properties);

}  // namespace efda::kafka
