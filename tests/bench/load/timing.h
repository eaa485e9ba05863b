// The three ways to load an interface. All times are in seconds.
#pragma once

#include <vector>

#include "bench/load/interface.h"

namespace efda::bench {

class Timing {
 public:
  Timing(const Setup& setup, Interface& interface) : setup_(setup), interface_(interface) {}

  struct Flooded {
    std::uint64_t events = 0;
    double seconds = 0;
  };

  // As fast as the system takes them, until either limit. The time includes the last answer.
  Flooded Flood(std::uint64_t events, double seconds);

  // A closed loop: each block is sent `pause` after the answer to the last. Gives their round
  // trips.
  std::vector<double> TakeTurns(double seconds, double pause);

  // An open loop: blocks fall due as a Poisson process, whatever has been answered. Gives each
  // one's time from when it fell due to its answer, so a sender that is held up hides nothing.
  std::vector<double> Pace(double seconds, double events_per_second);

 private:
  const Setup& setup_;
  Interface& interface_;
  std::uint64_t sent_ = 0;  // Events.
};

}  // namespace efda::bench
