#include "numeric/parallel.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

namespace efda::kernels {

void Share(std::size_t parts, const std::function<void(std::size_t)>& work) {
  if constexpr (EFDA_ONE_THREAD) {
    for (std::size_t part = 0; part < parts; ++part) work(part);
    return;
  }

  // While it waits, the caller must take no other work, which could use its scratch space.
  tbb::this_task_arena::isolate(
      [&] { tbb::parallel_for(std::size_t{0}, parts, work, tbb::simple_partitioner()); });
}

}  // namespace efda::kernels
