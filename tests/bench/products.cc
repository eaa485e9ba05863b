// efda_products: times our matrix products and OpenBLAS's, and prints a line of JSON for each size.
#include <dlfcn.h>

#include <chrono>
#include <random>

#include <fmt/format.h>
#include <oneapi/tbb/global_control.h>

#include "numeric/kernels.h"

namespace efda::bench {
namespace {

// CBLAS's numbers.
constexpr int kRowMajor = 101;
constexpr int kAsItIs = 111;
constexpr int kTransposed = 112;
constexpr int kLower = 122;

using Syrk = void(int, int, int, int, int, double, const double*, int, double, double*, int);
using Gemm = void(int, int, int, int, int, int, double, const double*, int, const double*, int,
                  double, double*, int);

Matrix Random(int rows, int columns) {
  std::mt19937_64 random(static_cast<std::uint64_t>(rows));
  Matrix matrix(static_cast<std::size_t>(rows), static_cast<std::size_t>(columns));
  for (double& value : matrix.values()) value = std::normal_distribution<>()(random);
  return matrix;
}

// The best of several runs.
double Microseconds(const auto& work) {
  using Clock = std::chrono::steady_clock;
  double best = HUGE_VAL;
  for (int run = 0; run < 5; ++run) {
    const Clock::time_point start = Clock::now();
    double calls = 0;
    for (; Clock::now() - start < std::chrono::milliseconds(30); calls += 4)
      work(), work(), work(), work();
    best = std::min(
        best, std::chrono::duration<double, std::micro>(Clock::now() - start).count() / calls);
  }
  return best;
}

void Compare(const char* product, const std::string& size, const auto& ours, const auto& theirs) {
  const double own = Microseconds(ours);
  const double other = Microseconds(theirs);
  fmt::print(R"({{"product":"{}","shape":"{}","ours us":{},"OpenBLAS us":{},"ratio":{}}}{})",
             product, size, own, other, other / own, '\n');
}

void CompareAt(int rows, int features, int classes, Syrk* syrk, Gemm* gemm) {
  const Matrix events = Random(rows, features);
  const Matrix weights = Random(classes, features);
  Matrix scatter = Random(features, features);
  Matrix scores = Random(rows, classes);

  Compare(
      "scatter", fmt::format("{}x{}", rows, features),
      [&] { kernels::AddGram(events.view(), scatter.view()); },
      [&] {
        syrk(kRowMajor, kLower, kTransposed, features, rows, 1, events.values().data(), features, 1,
             scatter.values().data(), features);
      });
  Compare(
      "scores", fmt::format("{}x{}x{}", rows, features, classes),
      [&] { kernels::AddProduct(events.view(), weights.view(), scores.view()); },
      [&] {
        gemm(kRowMajor, kAsItIs, kTransposed, rows, classes, features, 1, events.values().data(),
             features, weights.values().data(), features, 1, scores.values().data(), classes);
      });
}

}  // namespace
}  // namespace efda::bench

int main() try {
  using namespace efda::bench;
  const tbb::global_control one_core(tbb::global_control::max_allowed_parallelism, 1);
  void* blas = dlopen("libopenblas.so.0", RTLD_NOW);
  if (blas == nullptr) throw std::runtime_error(dlerror());

  auto* syrk = reinterpret_cast<Syrk*>(dlsym(blas, "cblas_dsyrk"));
  auto* gemm = reinterpret_cast<Gemm*>(dlsym(blas, "cblas_dgemm"));
  for (const auto& [features, classes] :
       {std::pair(8, 2), {32, 10}, {141, 37}, {256, 100}, {768, 1000}}) {
    for (const int rows : {16, 256}) CompareAt(rows, features, classes, syrk, gemm);
  }
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
