#include "testing/raw_events.h"

#include <cmath>
#include <numeric>

#include <fmt/core.h>

namespace efda::test {
namespace {

constexpr std::size_t kVocabulary = 120;
constexpr std::size_t kHours = 24;

// Of three letters, so that no two words share a part.
std::string WordOf(std::size_t number) {
  return {'w', static_cast<char>('a' + number / 26), static_cast<char>('a' + number % 26)};
}

}  // namespace

std::size_t RawEvents::Item(std::size_t k, std::size_t count, double typical,
                            std::vector<double>& likelihoods) {
  const std::size_t classes = settings_.classes;
  const std::size_t each = count / classes;
  const bool is_typical = std::bernoulli_distribution(typical)(random_);
  const std::size_t item = random_() % each * classes + (is_typical ? k : random_() % classes);
  likelihoods[item % classes] *= 1 + typical * static_cast<double>(classes) / (1 - typical);
  return item;
}

Batch RawEvents::Draw(std::size_t rows) {
  std::vector<double> priors(settings_.classes, 1);
  if (const double share = settings_.first_share; share > 0) {
    priors[0] = share / (1 - share) * static_cast<double>(settings_.classes - 1);
  }
  std::discrete_distribution<std::size_t> classes(priors.begin(), priors.end());

  Batch batch{.rows = rows,
              .categories = {{.name = "message"}, {.name = "merchant"}, {.name = "when"}}};
  batch.categories[0].type = TextColumn::Type::kText;
  batch.categories[1].type = TextColumn::Type::kCategory;
  batch.categories[2].type = TextColumn::Type::kTime;

  best_loss_ = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t k = classes(random_);
    std::vector<double> odds = priors;
    std::string message;
    for (std::size_t words = 4 + random_() % 5; words > 0; --words) {
      message += WordOf(Item(k, kVocabulary, 0.2, odds)) + ' ';
    }

    batch.categories[0].Add(message);
    batch.categories[1].Add(fmt::format("m{}", Item(k, settings_.merchants, 0.4, odds)));
    const std::size_t day = 1 + random_() % 28;
    batch.categories[2].Add(
        fmt::format("2024-03-{:02}T{:02}:15:00Z", day, Item(k, kHours, 0.2, odds)));
    batch.labels.Add(fmt::format("c{}", k));
    best_loss_ -=
        std::log(odds[k] / std::reduce(odds.begin(), odds.end())) / static_cast<double>(rows);
  }
  return batch;
}

Batch BatchOfTexts(std::string name, std::vector<std::string> values,
                   std::vector<std::string> labels, TextColumn::Type type) {
  Batch batch{.rows = values.size(), .labels = TextColumn::Of(std::move(labels))};
  batch.categories.push_back(TextColumn::Of(std::move(values), std::move(name)));
  batch.categories[0].type = type;
  return batch;
}

}  // namespace efda::test
