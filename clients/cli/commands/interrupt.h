// Lets a command end in good order on SIGINT or SIGTERM. A second signal ends it at once.
#pragma once

#include <csignal>

namespace efda::cli {

inline volatile std::sig_atomic_t interrupted = 0;

inline void CatchInterrupts() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { interrupted = 1; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

}  // namespace efda::cli
