// A model holds words only as hashes, so the candidates come from sampled events. Each is then
// scored as an event of its own.
#include <map>
#include <set>

#include "charts/chart_source.h"
#include "feature/words.h"
#include "value/sparse.h"

namespace efda::charts {
namespace {

// What only one event has says little, and may be private.
constexpr std::size_t kLeastEvents = 2;
constexpr std::size_t kLongestTermBytes = 100;

std::set<std::string> TermsIn(std::string_view text, ValueType type) {
  std::set<std::string> terms;
  if (type == ValueType::kText) {
    WordSplitter splitter;
    for (const Word& word : splitter.Split(text)) terms.emplace(word.text);
  } else if (type == ValueType::kSparse) {
    SparseReader reader(text);
    while (const auto entry = reader.Next()) terms.emplace(entry->token);
  } else if (!text.empty()) {
    terms.emplace(text);
  }
  return terms;
}

// The commonest in the sample; then, of a category, the commonest that the model has counted.
std::vector<std::string> CandidatesOf(const ChartSource& source, std::size_t index,
                                      std::size_t most) {
  const Schema& schema = source.model.schema();
  const Feature& feature = schema.features()[index];
  std::map<std::string, std::size_t> events;
  for (const SampledEvent& event : source.sample) {
    for (const std::string& term : TermsIn(event.TextOf(index), feature.holds)) ++events[term];
  }
  std::erase_if(events, [](const auto& entry) { return entry.second < kLeastEvents; });

  std::vector<std::string> texts;
  texts.reserve(events.size());
  for (const auto& entry : events) texts.push_back(entry.first);
  std::ranges::stable_sort(texts, std::greater(), [&](const auto& text) { return events[text]; });

  if (feature.categorical()) {
    for (const std::size_t level : source.CommonLevels(feature, most)) {
      const std::string& text = schema.levels(feature.column).texts()[level];
      if (!events.contains(text)) texts.push_back(text);
    }
  }
  std::erase_if(texts, [](const std::string& text) { return text.size() > kLongestTermBytes; });
  texts.resize(std::min(texts.size(), most));
  return texts;
}

Batch EventsOf(const Feature& feature, std::vector<std::string> texts) {
  if (feature.holds == ValueType::kSparse) {
    for (std::string& text : texts) AppendEntry(std::exchange(text, {}), 1, text);
  }
  return {.rows = texts.size(), .categories = {TextColumn::Of(std::move(texts), feature.name)}};
}

bool HasTerms(const Schema& schema, const Feature& feature) {
  if (feature.categorical()) return schema.levels(feature.column).size() > kDrawnLevels;
  return feature.holds == ValueType::kText || feature.holds == ValueType::kSparse;
}

}  // namespace

std::vector<Terms> TermsOf(ChartSource& source, std::size_t most) {
  const Schema& schema = source.model.schema();
  if (schema.numeric_label) return {};

  Indices indices;
  for (std::size_t index = 0; index < schema.features().size(); ++index) {
    if (HasTerms(schema, schema.features()[index])) indices.push_back(index);
  }

  std::vector<Terms> all;
  for (std::size_t left = indices.size(); const std::size_t index : indices) {
    const Feature& feature = schema.features()[index];
    Terms terms{.feature = feature.name, .texts = CandidatesOf(source, index, most / left--)};
    terms.scores = source.Scores(EventsOf(feature, terms.texts));
    most -= terms.texts.size();
    all.push_back(std::move(terms));
  }
  return all;
}

}  // namespace efda::charts
