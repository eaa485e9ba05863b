#include "auto/streams.h"

#include <random>

namespace efda::test {

Batch Blobs::Draw(std::size_t rows, std::size_t shift) {
  Batch batch = clusters_.Draw(rows);
  for (std::string& name : batch.labels.values) {
    name = std::to_string((std::stoul(name.substr(1)) + shift) % classes_);
  }
  return batch;
}

Batch Persistent(std::size_t rows, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal;
  std::vector<std::vector<double>> values;
  std::vector<std::string> labels;
  for (bool is_up = false; labels.size() < rows; is_up = is_up != (random() % 20 == 0)) {
    values.push_back({normal(random) + (is_up ? 1 : 0)});
    labels.emplace_back(is_up ? "up" : "down");
  }
  return BatchOf(values, labels);
}

Posteriors StreamLate(Model& model, const Batch& batch, std::size_t delay,
                      const std::function<void(std::size_t)>& between) {
  Posteriors posteriors;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const Batch event = WithIds(Unlabelled(batch.Slice(row, 1)), fmt::format("{}/", row));
    posteriors.push_back(Stream(model, event)[0]);
    posteriors.back().row = row;
    if (row >= delay) {
      const std::string label(batch.labels[row - delay]);
      model.Apply(LabelsOf({fmt::format("{}/0", row - delay)}, {label}), {}, [](const Scored&) {});
    }
    if (between) between(row);
  }
  return posteriors;
}

void Label(Model& model, const Batch& batch, const Indices& rows) {
  std::vector<std::string> ids;
  std::vector<std::string> labels;
  for (const std::size_t row : rows) {
    ids.emplace_back(batch.ids[row]);
    labels.emplace_back(batch.labels[row]);
  }
  model.Apply(LabelsOf(std::move(ids), std::move(labels)), {}, [](const Scored&) {});
}

double LossFrom(std::size_t first, const Posteriors& posteriors, const Batch& batch) {
  return LogLoss({posteriors.begin() + static_cast<std::ptrdiff_t>(first), posteriors.end()},
                 batch);
}

double MeanOf(const Posteriors& posteriors, const std::string& name) {
  double sum = 0;
  for (const Posterior& posterior : posteriors) sum += posterior.of.at(name);
  return sum / static_cast<double>(posteriors.size());
}

Table Shown(const Model& model, const std::string& name, const std::string& feature) {
  for (const Table& table : model.Describe()) {
    if (table.name == name && table.feature == feature) return table;
  }
  ADD_FAILURE() << "no table " << name;
  return {};
}

double Promotions(const Model& model) { return Shown(model, "drift_response").values[0][1]; }

}  // namespace efda::test
