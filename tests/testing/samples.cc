#include "testing/samples.h"

#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/core.h>

namespace efda::test {

Population::Population(const Settings& settings)
    : random_(settings.seed), means_(settings.classes, settings.features) {
  for (double& mean : means_.values()) mean = settings.spread * normal_(random_);
}

Batch Population::Of(const Indices& classes) {
  std::vector<std::vector<double>> rows;
  std::vector<std::string> labels;
  for (const std::size_t k : classes) {
    std::vector<double>& row = rows.emplace_back();
    for (const double mean : means_[k]) row.push_back(mean + normal_(random_));
    labels.push_back(fmt::format("c{}", k));
  }
  return BatchOf(rows, std::move(labels));
}

Batch Population::Draw(std::size_t rows) {
  Indices classes(rows);
  for (std::size_t& k : classes) k = random_() % means_.rows();
  return Of(classes);
}

Batch Population::DrawBalanced(std::size_t rows) {
  Indices classes = Sequence(rows);
  for (std::size_t& k : classes) k %= means_.rows();
  return Of(classes);
}

Batch BatchOf(const std::vector<std::vector<double>>& rows, std::vector<std::string> labels) {
  Batch batch{.rows = rows.size(), .labels = TextColumn::Of(std::move(labels))};
  std::vector<double> values;
  for (const std::vector<double>& row : rows) values.insert(values.end(), row.begin(), row.end());
  batch.numbers.Assign(values);

  for (std::size_t j = 0; j < batch.width(); ++j) batch.names.push_back(fmt::format("x{}", j));
  batch.Check();
  return batch;
}

Batch MixedBatch(std::size_t rows, std::uint64_t seed) {
  Batch batch = Population({.features = 2, .seed = seed}).DrawBalanced(rows);
  TextColumn colours{.name = "colour", .values = {"red", "", "grün", "blue"}};
  for (std::size_t row = 0; row < rows; ++row) {
    colours.codes.push_back(static_cast<std::uint32_t>(row % colours.values.size()));
    batch.ids.Add(fmt::format("e{}", 1000 * (seed - 1) + row));
    batch.weights.push_back(row % 2 == 0 ? 1 : 2.5);
    if (row % 5 == 4) NumbersOf(batch)[row][1] = NAN;
  }

  batch.categories.push_back(std::move(colours));
  batch.labels.values.back().clear();
  return batch;
}

View<double> NumbersOf(Batch& batch) {
  return {batch.numbers.Resize(batch.numbers.size()).data(), batch.rows, batch.width()};
}

Batch LabelsOf(std::vector<std::string> ids, std::vector<std::string> labels) {
  return {.rows = ids.size(),
          .labels = TextColumn::Of(std::move(labels)),
          .ids = TextColumn::Of(std::move(ids))};
}

Batch RetractionOf(std::vector<std::string> ids) {
  return {.rows = ids.size(), .ids = TextColumn::Of(std::move(ids)), .retracts = true};
}

Batch WithIds(Batch batch, const std::string& prefix) {
  batch.ids.Clear();
  for (std::size_t row = 0; row < batch.rows; ++row)
    batch.ids.Add(fmt::format("{}{}", prefix, row));
  return batch;
}

Batch Unlabelled(Batch batch) {
  batch.labels.Clear();
  return batch;
}

Batch WithColumn(Batch batch, std::string name, const std::function<double(std::size_t)>& of_row) {
  Matrix numbers = PickRows(NumbersOf(batch), Sequence(batch.rows));
  numbers.Grow(batch.rows, batch.width() + 1);
  for (std::size_t row = 0; row < batch.rows; ++row) numbers[row].back() = of_row(row);

  batch.numbers.Assign(numbers.values());
  batch.names.push_back(std::move(name));
  return batch;
}

Batch WithRows(const Batch& batch, const Indices& rows) {
  Batch picked = batch.Slice(rows[0], 1);
  for (const std::size_t row : std::span(rows).subspan(1)) picked.Append(batch.Slice(row, 1));
  return picked;
}

Batch WithColumns(Batch batch, const Indices& columns) {
  const Matrix numbers = PickColumns(NumbersOf(batch), columns);
  batch.numbers.Assign(numbers.values());

  const std::vector<std::string> names = std::exchange(batch.names, {});
  for (const std::size_t column : columns) batch.names.push_back(names[column]);
  return batch;
}

Indices Sequence(std::size_t count) {
  Indices sequence(count);
  std::iota(sequence.begin(), sequence.end(), 0);
  return sequence;
}

std::vector<std::string> Lines(const Batch& batch) {
  std::vector<std::string> lines;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    std::string line = fmt::format("label:{} id:{} weight:{}", batch.labels[row], batch.ids[row],
                                   batch.weights.empty() ? 1 : batch.weights[row]);
    for (std::size_t j = 0; j < batch.width(); ++j) {
      const std::size_t place = row * batch.width() + j;
      line += fmt::format(" {}={}", batch.names.empty() ? "" : batch.names[j],
                          batch.numbers.single ? batch.numbers.As<float>()[place]
                                               : batch.numbers.As<double>()[place]);
    }
    for (const TextColumn& column : batch.categories) {
      line += fmt::format(" {}='{}'", column.name, column[row]);
    }
    lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace efda::test
