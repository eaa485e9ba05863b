// Guesses at what a column was meant for. They only ever lead to a message.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "feature/batch.h"

namespace efda::cli {

// The name that is most like a label's, such as "Class" or "lable", if any is.
std::optional<std::string> LikelyLabel(std::span<const std::string> names);

// Many numbers that are fractions, or that hardly repeat: a quantity and not classes.
bool LooksContinuous(const TextColumn& labels);

// Many labelled events that share their ids: the ids of customers, say, and not of events.
bool RepeatsIds(const Batch& batch);

// The numeric columns of many whole numbers that rise with every row: row numbers, or serial ids.
std::vector<std::string> RowCounters(const Batch& batch);

// Follows a file's labels, to tell a file that is sorted by class from a stream whose classes last
// a while and then come back.
class LabelOrder {
 public:
  void Add(const TextColumn& labels);
  [[nodiscard]] bool IsSorted() const;

 private:
  std::map<std::string, double, std::less<>> rows_by_class_;
  std::string last_;
  double runs_ = 0;
};

// Follows a file's times, to tell whether its events come faster than labels usually do.
class Pace {
 public:
  void Add(std::span<const double> times);
  [[nodiscard]] bool IsFast() const { return gaps_ >= 100 && 2 * short_gaps_ > gaps_; }

 private:
  std::optional<double> last_;
  std::size_t gaps_ = 0;
  std::size_t short_gaps_ = 0;
};

}  // namespace efda::cli
