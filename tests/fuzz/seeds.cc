// Runs a fuzz target on its seeds, and writes them into the folder that is given, if one is.
#include <fstream>

#include "base/file.h"
#include "fuzz/target.h"

int main(int argc, char** argv) {
  for (int number = 0; const std::string& seed : efda::test::Seeds()) {
    LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(seed.data()), seed.size());
    if (argc < 2) continue;
    std::ofstream(efda::Path(argv[1]) / fmt::format("seed-{}", number++), std::ios::binary) << seed;
  }
}
