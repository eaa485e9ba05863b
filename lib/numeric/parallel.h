// Shares long loops among the cores. The caller works too, and does it all if the others are busy.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>

namespace efda::kernels {

// Calls `work(part)` for each part below `parts`, in any order and on any thread.
[[gnu::visibility("default")]] void Share(std::size_t parts,
                                          const std::function<void(std::size_t)>& work);

// Calls `work(first, count)` for each stretch of `step` items. The stretches are the same with any
// number of threads, so the result is too. `work` may run on another thread, where a thread_local
// name is another variable. `nanoseconds` is about how long all of it would take one core.
template <typename Work>
void ForEachStretch(std::size_t items, std::size_t step, double nanoseconds, Work work) {
  constexpr double kWorthWakingNs = 100e3;
  const std::size_t parts = (items + step - 1) / step;
  const auto do_part = [&](std::size_t part) {
    work(part * step, std::min(step, items - part * step));
  };

  if (parts > 1 && nanoseconds >= kWorthWakingNs) return Share(parts, std::cref(do_part));
  for (std::size_t part = 0; part < parts; ++part) do_part(part);
}

}  // namespace efda::kernels
