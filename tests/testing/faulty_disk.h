// A disk that can lose power, fill up or fail to sync. While one exists it is SQLite's default file
// layer: files are real, and it notes which of the writes to them have not been synced.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <random>

#include "testing/folder.h"

namespace efda::test {

class FaultyDisk {
 public:
  enum class Fault : std::uint8_t { kNone, kFull, kFailedSync };

  FaultyDisk();
  ~FaultyDisk();

  void SetFault(Fault fault);

  // Called before each write, truncation, sync and deletion, on the thread that makes it.
  void BeforeEachChange(std::function<void()> observer);

  // What a folder would hold if power failed now. Each change that was not synced survives with
  // this probability, and a write that does may be torn. A blob may lose its name or its bytes.
  [[nodiscard]] Files AfterPowerLoss(const Path& folder, double survival,
                                     std::mt19937_64& random) const;

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace efda::test
