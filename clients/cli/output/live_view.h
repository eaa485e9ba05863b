// What `efda watch` shows: the daemon's latest state, and its rates since the state before.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/output/json.h"
#include "efda/v1/control.pb.h"

namespace efda::cli {

struct Snapshot {
  v1::Status status;
  std::vector<v1::Quality> qualities;  // Of the models to show. The first gets the charts.
  v1::Outcome refusals;
};

class LiveView {
 public:
  void Add(Snapshot snapshot);

  // The next snapshot may be of another daemon, so it gets no rates.
  void Interrupt() { is_continuous_ = false; }

  // Rates are null in the first snapshot of each run of the daemon.
  [[nodiscard]] Json AsJson() const;
  [[nodiscard]] std::string AsText() const;

 private:
  // Per second. `count` gives a count from a status.
  template <typename Count>
  [[nodiscard]] double Rate(Count count) const;

  [[nodiscard]] std::string Rows() const;
  [[nodiscard]] Json Models() const;

  Snapshot now_;
  std::optional<v1::Status> before_;
  bool is_continuous_ = false;
  std::vector<std::vector<double>> rates_;  // For each fate of a row, the latest last.
};

}  // namespace efda::cli
