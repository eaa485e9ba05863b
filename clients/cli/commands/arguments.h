// What several commands' command lines say. Each command adds its own options in a struct of its
// own.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/target.h"
#include "engine/spec.h"
#include "input/event_reader.h"

namespace efda::cli {

// Of every command.
struct Arguments {
  // `wait_seconds` is how long to look for the daemon.
  [[nodiscard]] client::Target Target(std::optional<double> wait_seconds = {}) const;

  std::optional<std::string> state_dir;
  std::optional<std::string> control;
  std::optional<std::string> key;
  std::optional<std::string> server_key;
  double timeout_seconds = 60;
  bool json = false;
  std::string model;  // Empty for the default one.
};

// Of a command that reads rows.
struct RowArguments : Arguments {
  [[nodiscard]] efda::DateOrder DateOrder() const;

  std::string file;
  ReaderOptions reader;
  std::optional<std::string> date_order;
  std::optional<std::string> soft_label_prefix;
};

// A specification, or a part of one, as it is typed.
struct TypedSpec {
  [[nodiscard]] Spec Parse() const;

  std::string kind;
  std::vector<std::string> features;
  std::vector<std::string> settings;
};

// In place of a daemon, if it has brokers.
struct Topic {
  std::string brokers;
  std::string name;
  std::optional<std::string> properties_file;
};

}  // namespace efda::cli
