#include "learn/auto/columns.h"

#include <cmath>
#include <numeric>

#include <fmt/format.h>

namespace efda {
namespace {

// The shape of a feature is judged by so many of its values.
constexpr std::size_t kQuantiles = 96;

// Where asinh bends, in standard deviations. A bend must gain some nats over all the values.
constexpr std::array kBends{1.0, 0.3, 0.1, 0.03};
constexpr double kMarginNats = 2;

constexpr float kFarthest = 30;
constexpr float kIndicator = std::numbers::sqrt2_v<float>;
constexpr std::size_t kMostLevels = 256;

// Experts know what to make of a gap that this share of the rows has.
constexpr double kUsualShare = 0.05;

struct Dispersion {
  double mean = 0;
  double deviation = 0;
};

// Of the values that are there, given one of them.
template <typename T>
Dispersion DispersionOf(View<const T> column, double origin) {
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (std::size_t row = 0; row < column.rows; ++row) {
    const double offset = column[row][0] - origin;
    if (std::isnan(offset)) continue;
    ++count;
    sum += offset;
    squares += offset * offset;
  }
  return {origin + sum / count, std::sqrt(std::max(squares - sum * sum / count, 0.0) / count)};
}

template <typename T>
Dispersion DispersionOf(std::span<const T> values) {
  return DispersionOf<T>({values.data(), values.size(), 1}, values[values.size() / 2]);
}

// The spread of asinh((value - centre) * rate), and the mean log of that function's slope.
std::pair<Dispersion, double> Bend(std::span<const double> values, double centre, double rate) {
  Grid<float> block(2, InWholeGroups(values.size()));
  for (std::size_t i = 0; i < values.size(); ++i) {
    block[0][i] = static_cast<float>((values[i] - centre) * rate);
    block[1][i] = 1 + block[0][i] * block[0][i];
  }
  kernels::Asinh(block.view().Rows(0, 1));
  kernels::Log(block.view().Rows(1, 1));

  const double stretch = std::reduce(block[1].data(), block[1].data() + values.size(), 0.0);
  return {DispersionOf<float>(block[0].first(values.size())),
          std::log(rate) - stretch / static_cast<double>(2 * values.size())};
}

}  // namespace

// A rate of 0 if the feature does not vary.
StandardColumns::Number StandardColumns::Choose(ConstView numbers, std::size_t feature) {
  const std::vector<double> values = Quantiles(numbers, feature, kQuantiles);
  if (values.empty()) return {.rate = 0};

  const Dispersion all = DispersionOf(numbers.Columns(feature, 1), values[values.size() / 2]);
  const Dispersion most = DispersionOf<double>(values);
  if (all.deviation < 1e-140) return {.rate = 0};

  // Without the wildest values, so that they cannot shrink the others to nothing.
  const bool varies = most.deviation >= 1e-140;
  const Dispersion plain = varies && most.deviation < all.deviation / 3 ? most : all;
  Number best{.feature = feature, .centre = plain.mean, .rate = 1 / plain.deviation};
  if (!varies) return best;

  double best_likelihood =
      kMarginNats / static_cast<double>(values.size()) - std::log(most.deviation);
  for (const double centre : {values[0], values[values.size() / 2]}) {
    for (const double bend : kBends) {
      const double rate = 1 / (bend * most.deviation);
      const auto [spread, log_slope] = Bend(values, centre, rate);
      const double likelihood = log_slope - std::log(spread.deviation);
      if (likelihood <= best_likelihood) continue;

      best_likelihood = likelihood;
      best = {feature,
              /*is_bent=*/true,
              centre,
              rate,
              static_cast<float>(spread.mean),
              static_cast<float>(1 / spread.deviation)};
    }
  }
  return best;
}

StandardColumns::StandardColumns(const Rows& rows, const Ranges& ranges)
    : sources_(rows.numbers.columns + rows.levels.columns), numeric_sources_(rows.numbers.columns) {
  for (std::size_t j = 0; j < rows.numbers.columns; ++j) {
    const Number number = Choose(rows.numbers, j);
    if (number.rate == 0) continue;
    sources_[j].columns.push_back(numbers_.size());
    numbers_.push_back(number);
  }
  AddGapIndicators(rows, ranges);
  AddLevelIndicators(rows);
}

std::int32_t StandardColumns::AddIndicator(Source& source, double share) {
  source.columns.push_back(size());
  shares_.push_back(share);
  return static_cast<std::int32_t>(source.columns.back());
}

void StandardColumns::AddGapIndicators(const Rows& rows, const Ranges& ranges) {
  for (std::size_t j = 0; rows.may_have_gaps && j < numeric_sources_; ++j) {
    std::size_t gaps = 0;
    for (std::size_t row = 0; row < rows.size(); ++row)
      gaps += std::isnan(rows.numbers[row][j]) ? 1 : 0;

    Source& source = sources_[j];
    source.missing = static_cast<double>(gaps) / static_cast<double>(rows.size());
    if (std::min(gaps, rows.size() - gaps) > rows.size() / 256 && !ranges.IsCounter(j)) {
      source.gap_column = AddIndicator(source, source.missing);
    }
  }
}

void StandardColumns::AddLevelIndicators(const Rows& rows) {
  struct Candidate {
    std::size_t rarer;  // The rows that have the level, or the others if those are fewer.
    std::size_t count;
    Source* source;
    std::int32_t level;
  };

  const auto share = [&rows](auto count) {
    return static_cast<double>(count) / static_cast<double>(rows.size());
  };
  std::vector<Candidate> candidates;
  for (std::size_t j = 0; j < rows.levels.columns; ++j) {
    Indices counts(1);  // Of the missing ones, and then of each level.
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const auto place = static_cast<std::size_t>(std::max(rows.levels[row][j] + 1, 0));
      counts.resize(std::max(counts.size(), place + 1));
      ++counts[place];
    }

    Source& source = sources_[numeric_sources_ + j];
    source.missing = share(counts[0]);
    source.unseen = share(std::count(counts.begin() + 1, counts.end(), 1));
    for (std::int32_t level = kNone; const std::size_t count : counts) {
      const std::size_t rarer = std::min(count, rows.size() - count);
      if (rarer > rows.size() / 256) candidates.push_back({rarer, count, &source, level});
      if (level++ >= 0) source.level_columns.push_back(count > 0 ? kNone : kUnseen);
    }
  }

  std::ranges::stable_sort(candidates, std::greater(), &Candidate::rarer);
  candidates.resize(std::min(candidates.size(), kMostLevels));
  for (const auto& [rarer, count, source, level] : candidates) {
    (level < 0 ? source->gap_column : source->level_columns[static_cast<std::size_t>(level)]) =
        AddIndicator(*source, share(count));
  }

  for (Source& source : std::span(sources_).subspan(numeric_sources_)) {
    double rest = 1;
    for (const std::size_t column : source.columns) rest -= shares_[column - numbers()];
    source.is_covered = rest < kUsualShare;
  }
}

// Where most rows lack a feature, as with sparse keys, an absent column is an ordinary gap.
bool StandardColumns::IsAbsent(const Rows& rows, std::size_t source) const {
  if (rows.absent.empty() || sources_[source].missing > 0.5) return false;
  const std::size_t later_numbers = rows.numbers.columns - numeric_sources_;
  return rows.absent[source < numeric_sources_ ? source : source + later_numbers] != 0;
}

std::int32_t StandardColumns::ColumnOf(const Source& source, std::int32_t level) {
  if (level == kNone) return source.gap_column;
  const auto place = static_cast<std::size_t>(level);  // kUnseen is huge.
  return place < source.level_columns.size() ? source.level_columns[place] : kUnseen;
}

void StandardColumns::SetToMeans(const Source& source, Block event) const {
  for (const std::size_t column : source.columns) {
    if (column >= numbers())
      event[column][0] = kIndicator * static_cast<float>(shares_[column - numbers()]);
  }
}

void StandardColumns::ApplyIndicators(const Rows& rows, Block block) const {
  for (std::size_t j = 0; j < sources_.size(); ++j) {
    const Source& source = sources_[j];
    if (source.columns.empty() || source.columns.back() < numbers()) continue;

    const bool is_absent = IsAbsent(rows, j);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::int32_t own = j >= numeric_sources_
                                   ? ColumnOf(source, rows.levels[row][j - numeric_sources_])
                                   : (std::isnan(rows.numbers[row][j]) ? source.gap_column : kNone);
      if (is_absent || (own < 0 && source.is_covered)) {
        SetToMeans(source, block.Columns(row, 1));
      } else if (own >= 0) {
        block[static_cast<std::size_t>(own)][row] = kIndicator;
      }
    }
  }
}

void StandardColumns::ApplyToNumbers(const Rows& rows, Block block) const {
  for (std::size_t j = 0; const Number& number : numbers_) {
    const ConstView values = rows.numbers.Columns(number.feature, 1);
    const Block column = block.Rows(j++, 1);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      column.data[row] = static_cast<float>((values[row][0] - number.centre) * number.rate);
    }

    if (number.is_bent) kernels::Asinh(column);
    for (float& value : column[0]) {
      const float standard =
          std::min(std::max((value - number.mean) * number.scale, -kFarthest), kFarthest);
      value = std::isnan(standard) ? 0 : standard;
    }
  }
}

Grid<float> StandardColumns::Apply(const Rows& rows) const {
  Grid<float> block(size(), InWholeGroups(rows.size()));
  ApplyToNumbers(rows, block.view());
  ApplyIndicators(rows, block.view());
  return block;
}

void StandardColumns::SetImportance(std::span<const double> of_columns) {
  const double total = std::reduce(of_columns.begin(), of_columns.end());
  for (Source& source : sources_) {
    for (const std::size_t column : source.columns) source.importance += of_columns[column] / total;
  }
}

double StandardColumns::Unfamiliar(const Rows& rows, std::size_t row) const {
  const auto rarity = [](double share) { return std::max(1 - share / kUsualShare, 0.0); };

  double share = 0;
  for (std::size_t j = rows.may_have_gaps ? 0 : numeric_sources_; j < sources_.size(); ++j) {
    const Source& source = sources_[j];
    const std::int32_t level = j < numeric_sources_ ? (std::isnan(rows.numbers[row][j]) ? kNone : 0)
                                                    : rows.levels[row][j - numeric_sources_];
    if (level == kNone) {
      share += source.importance * (IsAbsent(rows, j) ? 1 : rarity(source.missing));
    } else if (j >= numeric_sources_ && ColumnOf(source, level) == kUnseen) {
      share += source.importance * rarity(source.unseen);
    }
  }
  return share;
}

bool StandardColumns::LacksLevel(std::span<const std::int32_t> levels,
                                 const StandardColumns& other) const {
  const auto ours = std::span(sources_).subspan(numeric_sources_);
  const auto theirs = std::span(other.sources_).subspan(other.numeric_sources_);
  for (std::size_t j = 0; j < std::min(ours.size(), theirs.size()); ++j) {
    if (levels[j] >= 0 && ours[j].unseen == 0 && ColumnOf(ours[j], levels[j]) == kUnseen &&
        ColumnOf(theirs[j], levels[j]) >= 0) {
      return true;
    }
  }
  return false;
}

void StandardColumns::Describe(const Schema& schema, Tables& tables) const {
  for (const Number& number : numbers_) {
    const std::string bent =
        fmt::format("asinh((x {} {:.6g}) / {:.6g})", number.centre < 0 ? '+' : '-',
                    std::abs(number.centre), 1 / number.rate);
    tables.push_back({.name = "transform",
                      .feature = schema.number(number.feature).name,
                      .text = number.is_bent ? bent : "x"});
  }
}

}  // namespace efda
