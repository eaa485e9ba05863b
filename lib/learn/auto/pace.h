// Whether labels keep step with the events that are served; and where they come late, what the
// experts said at the time. A row is known by a hash of its values. Time is counted in awaited
// events.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "feature/rows.h"
#include "numeric/arrays.h"

namespace efda {

class Pace {
 public:
  enum class Labels : std::uint8_t {
    kInStep,  // Nearly every event has had its label before the next one came.
    kLate,    // They come after further events, and are still coming.
    kAbsent,
  };

  // It does not depend on whether the next event has a label.
  [[nodiscard]] Labels labels() const;

  // Notes an event without a label.
  void Serve(const Rows& row);

  // For one that was just served and may get its label later. What is learned from late labels
  // depends on these events alone. True if there is room to keep its opinions.
  bool Await();
  void Keep(const Matrix& opinions);

  // Notes a label. Returns the opinions from when its row was served, if it is late.
  std::optional<Matrix> Answer(const Rows& row);

  // For when the opinions would no longer mean what they did.
  void DropOpinions();

  void Save(Arrays& arrays) const;
  void Load(std::size_t opinions, std::size_t classes, Arrays& arrays);

 private:
  struct Entry {
    std::size_t time = 0;
    Matrix opinions;
  };

  void Count(bool in_step);
  Matrix Take(std::map<std::uint64_t, Entry>::iterator entry);

  double events_ = 0;  // Both fade.
  double misses_ = 0;
  std::optional<std::uint64_t> unanswered_;  // The last event, if it has had no label.

  std::size_t awaited_ = 0;           // The time.
  std::size_t awaited_at_label_ = 0;  // When the last late label came.
  double delay_ = 0;                  // The recent mean, of the late labels.

  std::map<std::uint64_t, Entry> entries_;       // By hash.
  std::map<std::size_t, std::uint64_t> hashes_;  // By time.
  std::size_t values_ = 0;                       // In all the entries.
};

}  // namespace efda
