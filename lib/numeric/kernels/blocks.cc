#include <vector>

#include "numeric/kernels/group.h"

namespace efda::kernels {
namespace {

constexpr float kLowestExponent = -80;
constexpr float kLowestLog = -300;

template <typename Function>
void Transform(Block values, Function function) {
  for (std::size_t row = 0; row < values.rows; ++row) {
    for (std::size_t first = 0; first < values.columns; first += kGroup) {
      GroupAt(values, row, first) = function(Group(GroupAt(values, row, first)), row);
    }
  }
}

Group ExpOf(const Group& values) { return values.max(kLowestExponent).exp(); }

// A tile of the result, whose sums stay in registers while the columns pass.
template <std::size_t Rows, std::size_t Groups>
void AffineTile(View<const float> weights, const float* biases, ConstBlock columns, Block result) {
  std::array<Group, Rows * Groups> sums;
#pragma GCC unroll 12
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = Group::Constant(biases[i / Groups]);

  for (std::size_t j = 0; j < columns.rows; ++j) {
#pragma GCC unroll 12
    for (std::size_t i = 0; i < sums.size(); ++i) {
      sums[i] += weights[i / Groups][j] * GroupAt(columns, j, i % Groups * kGroup);
    }
  }

#pragma GCC unroll 12
  for (std::size_t i = 0; i < sums.size(); ++i) {
    GroupAt(result, i / Groups, i % Groups * kGroup) = sums[i];
  }
}

template <std::size_t Groups>
void AffineStrip(View<const float> weights, bool is_lower, std::span<const float> biases,
                 ConstBlock columns, Block result) {
  constexpr std::size_t kRows = 4;
  const auto reached = [&](std::size_t end) { return is_lower ? columns.Rows(0, end) : columns; };
  std::size_t row = 0;
  for (; row + kRows <= result.rows; row += kRows) {
    AffineTile<kRows, Groups>(weights.Rows(row, kRows), &biases[row], reached(row + kRows),
                              result.Rows(row, kRows));
  }
  for (; row < result.rows; ++row) {
    AffineTile<1, Groups>(weights.Rows(row, 1), &biases[row], reached(row + 1),
                          result.Rows(row, 1));
  }
}

void AffineStrips(View<const float> weights, bool is_lower, std::span<const float> biases,
                  ConstBlock columns, Block result) {
  constexpr std::size_t kStrip = 2 * kGroup;
  std::size_t first = 0;
  for (; first + kStrip <= result.columns; first += kStrip) {
    AffineStrip<2>(weights, is_lower, biases, columns.Columns(first, kStrip),
                   result.Columns(first, kStrip));
  }
  if (first == result.columns) return;
  AffineStrip<1>(weights, is_lower, biases, columns.Columns(first, kGroup),
                 result.Columns(first, kGroup));
}

// Of one group of events. Four minima are kept, so that none waits for the one before.
Group LeastOf(ConstBlock distances) {
  std::array<Group, 4> least;
  least.fill(Group::Constant(1e30F));
  for (std::size_t row = 0; row < distances.rows; row += least.size()) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < least.size(); ++i)
      least[i] = least[i].min(GroupAt(distances, std::min(row + i, distances.rows - 1), 0));
  }
  return least[0].min(least[1]).min(least[2].min(least[3]));
}

// For one group of events. The sums of a run of points of one class stay in registers.
void AddKernelsOfGroup(ConstBlock distances, Points points, float softness, std::size_t squarings,
                       Block sums) {
  // Small values become 0 before their powers can be subnormal, which is slow.
  const auto flushed = [](const Group& kernel, float least) -> Group {
    return (kernel - least).max(0);
  };
  const std::size_t classes = sums.rows / 3;
  const Group least = LeastOf(distances).max(0) + softness;

  for (std::size_t i = 0; i < distances.rows;) {
    const std::int32_t own = points.classes[i];
    const auto k = static_cast<std::size_t>(own);
    Group broad = GroupAt(sums, k, 0);
    Group medium = GroupAt(sums, classes + k, 0);
    Group narrow = GroupAt(sums, 2 * classes + k, 0);
    for (; i < distances.rows && points.classes[i] == own; ++i) {
      Group kernel = least / (GroupAt(distances, i, 0).max(0) + softness);
      for (std::size_t step = 0; step < squarings; ++step) kernel = flushed(kernel, 1e-9F).square();
      kernel = flushed(kernel, 1e-7F);

      broad += points.weights[i] * kernel;
      kernel = kernel.square();
      medium += points.weights[i] * kernel;
      narrow += points.weights[i] * kernel.square();
    }
    GroupAt(sums, k, 0) = broad;
    GroupAt(sums, classes + k, 0) = medium;
    GroupAt(sums, 2 * classes + k, 0) = narrow;
  }
}

// The products of three rows with three others, whose sums stay in registers. A tile at the edge
// repeats its last row.
void AddGramTile(ConstBlock columns, std::span<const float> weights, std::size_t top,
                 std::size_t left, View<double> gram) {
  constexpr std::size_t kSide = 3;
  const auto row_at = [&](std::size_t row) {
    return columns[std::min(row, columns.rows - 1)].data();
  };
  const std::array above{row_at(top), row_at(top + 1), row_at(top + 2)};
  const std::array beside{row_at(left), row_at(left + 1), row_at(left + 2)};

  std::array<Group, kSide * kSide> sums;
  sums.fill(Group::Zero());
  for (std::size_t first = 0; first < columns.columns; first += kGroup) {
#pragma GCC unroll 3
    for (std::size_t i = 0; i < kSide; ++i) {
      const Group weighted = GroupAt(above[i] + first) * GroupAt(&weights[first]);
#pragma GCC unroll 3
      for (std::size_t j = 0; j < kSide; ++j)
        sums[kSide * i + j] += weighted * GroupAt(beside[j] + first);
    }
  }

  for (std::size_t i = top; i < std::min(top + kSide, columns.rows); ++i) {
    for (std::size_t j = left; j < std::min(left + kSide, i + 1); ++j) {
      gram[i][j] += sums[kSide * (i - top) + j - left].sum();
    }
  }
}

// The sums of PoolingLoss(), lane by lane.
class PoolingSums {
 public:
  PoolingSums(const Pooling& pooling, std::span<const double> weights)
      : logits_(pooling.logits),
        weights_(weights.begin(), weights.end()),
        shares_(logits_[0].rows),
        means_(weights.size()),
        width_(weights.size() + kSide - 1),
        deviations_(shares_.size() * width_, Group::Zero()),
        products_(weights.size() * width_, Group::Zero()) {}

  // Leaves the posteriors of one group of events, and returns the logs of their normalisers.
  Group Pool(std::size_t first) {
    Group top = Group::Constant(-HUGE_VALF);
    for (std::size_t k = 0; k < shares_.size(); ++k) {
      Group score = Group::Zero();
      for (std::size_t i = 0; i < weights_.size(); ++i) {
        score += weights_[i] * GroupAt(logits_[i], k, first);
      }
      top = top.max(shares_[k] = score);
    }

    Group total = Group::Zero();
    for (Group& share : shares_) total += share = (share - top).max(-30).exp();
    for (Group& share : shares_) share /= total;
    return top + total.log();
  }

  // Leaves each logit's mean under those posteriors, which it uses up, and adds their covariances.
  void AddMoments(std::size_t first, const Group& event_weights) {
    for (std::size_t i = 0; i < weights_.size(); ++i) {
      const ConstBlock own = logits_[i].Columns(first, kGroup);
      Group mean = Group::Zero();
      for (std::size_t k = 0; k < own.rows; ++k) mean += shares_[k] * GroupAt(own, k, 0);
      for (std::size_t k = 0; k < own.rows; ++k)
        deviations_[k * width_ + i] = GroupAt(own, k, 0) - mean;
      means_[i] = mean;
    }

    for (Group& share : shares_) share *= event_weights;
    for (std::size_t i = 0; i < weights_.size(); ++i) {
      for (std::size_t j = 0; j <= i; j += kSide) AddProducts(i, j);
    }
  }

  [[nodiscard]] const std::vector<Group>& means() const { return means_; }
  [[nodiscard]] const Group& product(std::size_t i, std::size_t j) const {
    return products_[i * width_ + j];
  }

 private:
  static constexpr std::size_t kSide = 4;

  // Of input i with a few from j on, whose sums stay in registers while the classes pass.
  void AddProducts(std::size_t i, std::size_t j) {
    std::array<Group, kSide> sums;
#pragma GCC unroll 4
    for (std::size_t next = 0; next < kSide; ++next) sums[next] = products_[i * width_ + j + next];
    for (std::size_t k = 0; k < shares_.size(); ++k) {
      const Group weighted = shares_[k] * deviations_[k * width_ + i];
#pragma GCC unroll 4
      for (std::size_t next = 0; next < kSide; ++next)
        sums[next] += weighted * deviations_[k * width_ + j + next];
    }
#pragma GCC unroll 4
    for (std::size_t next = 0; next < kSide; ++next) products_[i * width_ + j + next] = sums[next];
  }

  std::span<const ConstBlock> logits_;
  std::vector<float> weights_;
  std::vector<Group> shares_;
  std::vector<Group> means_;
  std::size_t width_;
  std::vector<Group> deviations_;  // Classes x inputs, and some zeros.
  std::vector<Group> products_;    // Valid on and below the diagonal.
};

}  // namespace

void Exp(Block values) {
  Transform(values, [](const Group& x, std::size_t) { return ExpOf(x); });
}

void Log(Block values) {
  Transform(values, [](const Group& x, std::size_t) -> Group { return x.max(1e-37F).log(); });
}

void Asinh(Block values) {
  Transform(values, [](const Group& x, std::size_t) {
    Group size = x.abs().min(1e18F);
    for (float& value : size) value += std::sqrt(value * value + 1);

    size = size.log();
    for (Eigen::Index i = 0; i < size.size(); ++i) size[i] = std::copysign(size[i], x[i]);
    return size;
  });
}

void LogSoftmax(Block scores) {
  constexpr float kHuge = 1e30F;
  for (std::size_t k = 0; k < scores.rows; ++k) {
    for (float& score : scores[k]) score = score >= -kHuge ? std::min(score, kHuge) : -kHuge;
  }

  for (std::size_t first = 0; first < scores.columns; first += kGroup) {
    Group top = Group::Constant(-kHuge);
    for (std::size_t k = 0; k < scores.rows; ++k) top = top.max(GroupAt(scores, k, first));

    Group total = Group::Zero();
    for (std::size_t k = 0; k < scores.rows; ++k) total += ExpOf(GroupAt(scores, k, first) - top);

    const Group log_total = total.log();
    for (std::size_t k = 0; k < scores.rows; ++k) {
      GroupAt(scores, k, first) = (GroupAt(scores, k, first) - top).max(kLowestLog) - log_total;
    }
  }
}

void Squash(float knee, std::span<const float> origins, Block logs) {
  Transform(logs, [=](const Group& x, std::size_t k) -> Group {
    return -knee * (1 - x * (1 / knee)).log() - origins[k];
  });
}

void AddScaled(float factor, ConstBlock source, Block target) {
  for (std::size_t row = 0; row < target.rows; ++row) {
    for (std::size_t first = 0; first < target.columns; first += kGroup) {
      GroupAt(target, row, first) += factor * GroupAt(source, row, first);
    }
  }
}

void Affine(View<const float> weights, std::span<const float> biases, ConstBlock columns,
            Block result) {
  AffineStrips(weights, /*is_lower=*/false, biases, columns, result);
}

void LowerAffine(View<const float> weights, std::span<const float> biases, ConstBlock columns,
                 Block result) {
  AffineStrips(weights, /*is_lower=*/true, biases, columns, result);
}

void WeightedSums(ConstBlock columns, std::span<const float> weights, std::span<double> sums,
                  std::span<double> squares) {
  for (std::size_t j = 0; j < columns.rows; ++j) {
    Group sum = Group::Zero();
    Group square = Group::Zero();
    for (std::size_t first = 0; first < columns.columns; first += kGroup) {
      const Group weighted = GroupAt(columns, j, first) * GroupAt(&weights[first]);
      sum += weighted;
      square += weighted * GroupAt(columns, j, first);
    }
    sums[j] = sum.sum();
    squares[j] = square.sum();
  }
}

// In stretches, which fit the cache and keep roundings small.
void AddGram(ConstBlock columns, std::span<const float> weights, View<double> gram) {
  constexpr std::size_t kEvents = 512;
  for (std::size_t first = 0; first < columns.columns; first += kEvents) {
    const ConstBlock some = columns.Columns(first, std::min(kEvents, columns.columns - first));
    for (std::size_t top = 0; top < columns.rows; top += 3) {
      for (std::size_t left = 0; left <= top; left += 3) {
        AddGramTile(some, weights.subspan(first), top, left, gram);
      }
    }
  }
}

void SumSquares(ConstBlock columns, std::span<float> sums) {
  for (std::size_t first = 0; first < columns.columns; first += kGroup) {
    Group sum = Group::Zero();
    for (std::size_t j = 0; j < columns.rows; ++j) sum += GroupAt(columns, j, first).square();
    GroupAt(&sums[first]) = sum;
  }
}

void AddKernels(ConstBlock distances, Points points, float softness, std::size_t squarings,
                Block sums) {
  for (std::size_t first = 0; first < distances.columns; first += kGroup) {
    AddKernelsOfGroup(distances.Columns(first, kGroup), points, softness, squarings,
                      sums.Columns(first, kGroup));
  }
}

double PoolingLoss(const Pooling& pooling, std::span<const double> weights,
                   std::span<double> gradient, View<double> hessian) {
  PoolingSums sums(pooling, weights);
  std::ranges::fill(gradient, 0);

  double loss = 0;
  for (std::size_t first = 0; first < pooling.classes.size(); first += kGroup) {
    const Group event_weights = GroupAt(&pooling.event_weights[first]);
    Group losses = sums.Pool(first);
    sums.AddMoments(first, event_weights);

    for (std::size_t i = 0; i < weights.size(); ++i) {
      Group own;
      for (std::size_t lane = 0; lane < kGroup; ++lane) {
        const auto k = static_cast<std::size_t>(pooling.classes[first + lane]);
        own[static_cast<Eigen::Index>(lane)] = pooling.logits[i][k][first + lane];
      }
      losses -= static_cast<float>(weights[i]) * own;
      gradient[i] += (event_weights * (sums.means()[i] - own)).sum();
    }
    loss += (event_weights * losses).sum();
  }

  for (std::size_t i = 0; i < weights.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) hessian[i][j] = hessian[j][i] = sums.product(i, j).sum();
  }
  return loss;
}

}  // namespace efda::kernels
