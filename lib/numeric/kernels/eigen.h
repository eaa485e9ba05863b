// Lets the kernels see spans and views as Eigen arrays and matrices.
#pragma once

#include <span>
#include <type_traits>

#include <Eigen/Core>

#include "numeric/matrix.h"

namespace efda::kernels {

using Eigen::Index;

template <typename T>
using RowMatrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// `Plain`, const if T is.
template <typename T, typename Plain>
using ConstLike = std::conditional_t<std::is_const_v<T>, const Plain, Plain>;

template <typename T>
auto AsArray(std::span<T> values) {
  using Plain = Eigen::Array<std::remove_const_t<T>, Eigen::Dynamic, 1>;
  return Eigen::Map<ConstLike<T, Plain>>(values.data(), static_cast<Index>(values.size()));
}

// values = function(values), a few vectors at a time. Left to itself, Eigen takes the first and
// last values one by one, with other roundings, and how many those are depends on the address.
template <typename T, typename Function>
void InPlace(std::span<T> values, Function function) {
  constexpr std::size_t kChunk = 64 / sizeof(T);
  using Chunk = Eigen::Array<T, kChunk, 1>;

  for (; values.size() >= kChunk; values = values.subspan(kChunk)) {
    const Chunk chunk = function(Chunk(Eigen::Map<Chunk>(values.data())));
    Eigen::Map<Chunk>(values.data()) = chunk;
  }
  if (values.empty()) return;

  Chunk chunk = Chunk::Ones();
  std::ranges::copy(values, chunk.data());
  chunk = function(chunk);
  std::copy_n(chunk.data(), values.size(), values.data());
}

template <typename T>
auto AsMatrix(View<T> view) {
  using Plain = RowMatrix<std::remove_const_t<T>>;
  return Eigen::Map<ConstLike<T, Plain>, Eigen::Unaligned, Eigen::OuterStride<>>(
      view.data, static_cast<Index>(view.rows), static_cast<Index>(view.columns),
      Eigen::OuterStride<>(static_cast<Index>(view.stride)));
}

}  // namespace efda::kernels
