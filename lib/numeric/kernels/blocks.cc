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
void AffineStrip(View<const float> weights, std::span<const float> biases, ConstBlock columns,
                 Block result) {
  constexpr std::size_t kRows = 4;
  std::size_t row = 0;
  for (; row + kRows <= result.rows; row += kRows) {
    AffineTile<kRows, Groups>(weights.Rows(row, kRows), &biases[row], columns,
                              result.Rows(row, kRows));
  }
  for (; row < result.rows; ++row) {
    AffineTile<1, Groups>(weights.Rows(row, 1), &biases[row], columns, result.Rows(row, 1));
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
        deviations_(weights.size()),
        products_(weights.size() * (weights.size() + 1) / 2, Group::Zero()) {}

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

  // Leaves each logit's mean under those posteriors, and adds up their covariances.
  void AddMoments(std::size_t first, const Group& event_weights) {
    for (std::size_t i = 0; i < weights_.size(); ++i) {
      means_[i] = Group::Zero();
      for (std::size_t k = 0; k < shares_.size(); ++k) {
        means_[i] += shares_[k] * GroupAt(logits_[i], k, first);
      }
    }

    for (std::size_t k = 0; k < shares_.size(); ++k) {
      Group* product = products_.data();
      for (std::size_t i = 0; i < weights_.size(); ++i) {
        deviations_[i] = GroupAt(logits_[i], k, first) - means_[i];
        const Group weighted = event_weights * shares_[k] * deviations_[i];
        for (std::size_t j = 0; j <= i; ++j) *product++ += weighted * deviations_[j];
      }
    }
  }

  [[nodiscard]] const std::vector<Group>& means() const { return means_; }
  [[nodiscard]] const std::vector<Group>& products() const { return products_; }

 private:
  std::span<const ConstBlock> logits_;
  std::vector<float> weights_;
  std::vector<Group> shares_;
  std::vector<Group> means_;
  std::vector<Group> deviations_;
  std::vector<Group> products_;  // A lower triangle, row by row.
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
  constexpr std::size_t kStrip = 2 * kGroup;
  std::size_t first = 0;
  for (; first + kStrip <= result.columns; first += kStrip) {
    AffineStrip<2>(weights, biases, columns.Columns(first, kStrip), result.Columns(first, kStrip));
  }
  if (first == result.columns) return;
  AffineStrip<1>(weights, biases, columns.Columns(first, kGroup), result.Columns(first, kGroup));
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
  // Small values become 0 before their powers can be subnormal, which is slow.
  const auto flushed = [](const Group& kernel, float least) -> Group {
    return (kernel - least).max(0);
  };
  const std::size_t classes = sums.rows / 3;

  for (std::size_t first = 0; first < distances.columns; first += kGroup) {
    Group least = Group::Constant(1e30F);
    for (std::size_t i = 0; i < distances.rows; ++i)
      least = least.min(GroupAt(distances, i, first));
    least = least.max(0) + softness;

    for (std::size_t i = 0; i < distances.rows; ++i) {
      Group kernel = least / (GroupAt(distances, i, first).max(0) + softness);
      for (std::size_t step = 0; step < squarings; ++step) kernel = flushed(kernel, 1e-9F).square();
      kernel = flushed(kernel, 1e-7F);

      const auto k = static_cast<std::size_t>(points.classes[i]);
      GroupAt(sums, k, first) += points.weights[i] * kernel;
      kernel = kernel.square();
      GroupAt(sums, classes + k, first) += points.weights[i] * kernel;
      GroupAt(sums, 2 * classes + k, first) += points.weights[i] * kernel.square();
    }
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

  const Group* product = sums.products().data();
  for (std::size_t i = 0; i < weights.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) hessian[i][j] = hessian[j][i] = (product++)->sum();
  }
  return loss;
}

}  // namespace efda::kernels
