// What the command line says. Each command reads the fields of its own options.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/target.h"
#include "engine/spec.h"
#include "input/event_reader.h"

namespace efda::cli {

struct Arguments {
  std::optional<std::string> state_dir;
  std::optional<std::string> control;
  std::optional<std::string> key;
  std::optional<std::string> server_key;
  double timeout_seconds = 60;
  std::optional<double> wait_seconds;
  bool json = false;

  std::string model;   // Empty for the default one.
  std::string prefix;  // Of models' names.
  std::string kind;
  std::vector<std::string> kinds;  // For a comparison.
  std::vector<std::string> features;
  std::vector<std::string> settings;

  std::string file;
  std::string word;                // A class, an id, a snapshot, a shell or a line.
  std::vector<std::string> words;  // Ids, classes or files.
  std::string new_name;
  ReaderOptions reader;
  std::optional<std::string> date_order;
  std::optional<std::string> soft_label_prefix;
  std::optional<std::string> test_file;
  std::optional<std::string> predictions_file;
  std::optional<std::string> report_file;
  std::optional<std::string> resume;

  // In place of a daemon, if it has brokers.
  struct Topic {
    std::string brokers;
    std::string name;
    std::optional<std::string> properties_file;
    bool from_start = false;
  } topic;

  std::optional<std::uint64_t> count;
  std::vector<std::string> label_delays;
  std::string column;  // Or COLUMN=VALUE.
  double interval_seconds = 1;
  bool explain = false;
  bool alarms = false;
  bool all = false;
  bool replace = false;
  bool remove = false;

  [[nodiscard]] client::Target Target() const;
  [[nodiscard]] efda::Spec Spec() const;
  [[nodiscard]] efda::DateOrder DateOrder() const;
};

// Returns its exit status, or throws Error.
using Command = int(const Arguments&);

}  // namespace efda::cli
