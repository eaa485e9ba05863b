#include "daemon/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <vector>

#include <absl/strings/str_split.h>

namespace efda::daemon {
namespace {

// The folders of the process's cgroup and of those above it, in version 2 and in version 1. In a
// container only the top ones exist.
std::vector<Path> Cgroups(const std::string& controller) {
  std::vector<Path> folders;
  std::ifstream file("/proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() < 3 ||
        (!fields[1].empty() && fields[1].find(controller) == std::string::npos))
      continue;

    folders.push_back(Path("/sys/fs/cgroup") / fields[1]);
    for (const Path& name : Path(fields[2]).relative_path())
      folders.push_back(folders.back() / name);
  }
  return folders;
}

// A limit, divided by the number that follows it if one does. Infinite for "max", -1 or no file.
double Limit(const Path& path) {
  std::ifstream file(path);
  double limit = 0;
  if (!(file >> limit) || limit <= 0) return HUGE_VAL;
  double period = 0;
  return file >> period && period > 0 ? limit / period : limit;
}

}  // namespace

std::size_t DefaultMemoryBytes() {
  double bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * getpagesize() / 2;
  for (const Path& folder : Cgroups("memory")) {
    for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      bytes = std::min(bytes, 0.8 * Limit(folder / name));
    }
  }
  return std::max(static_cast<std::size_t>(bytes), kLeastMemoryBytes);
}

std::size_t DefaultThreads() {
  cpu_set_t allowed;
  double cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN));
  for (const Path& folder : Cgroups("cpu")) {
    cores = std::min(cores, Limit(folder / "cpu.max"));
    if (const double quota = Limit(folder / "cpu.cfs_quota_us"); std::isfinite(quota)) {
      cores = std::min(cores, quota / Limit(folder / "cpu.cfs_period_us"));
    }
  }
  return static_cast<std::size_t>(std::max(std::ceil(cores), 1.0));
}

}  // namespace efda::daemon
