// One register of numbers, for the few loops whose sums must stay in registers. The operators are
// the compiler's own, so the same source serves every instruction set.
#pragma once

#include <cstddef>
#include <cstring>

namespace efda::kernels {

// The tests also build the widest for any processor: the compiler splits each into several
// registers.
#if defined(__AVX512F__) || defined(EFDA_WIDE_VECTORS)
inline constexpr std::size_t kVectorBytes = 64;
#elif defined(__AVX__)
inline constexpr std::size_t kVectorBytes = 32;
#else
inline constexpr std::size_t kVectorBytes = 16;
#endif

template <typename T>
struct VectorOf {
  using Type [[gnu::vector_size(kVectorBytes)]] = T;
};

template <typename T>
using Vector = typename VectorOf<T>::Type;

template <typename T>
inline constexpr std::size_t kLanes = kVectorBytes / sizeof(T);

// Both take any alignment. `Values` is a vector of T, or one T.
template <typename Values, typename T>
Values Load(const T* source) {
  Values values;
  std::memcpy(&values, source, sizeof values);
  return values;
}

template <typename Values, typename T>
void AddTo(T* target, Values values) {
  values += Load<Values>(target);
  std::memcpy(target, &values, sizeof values);
}

}  // namespace efda::kernels
