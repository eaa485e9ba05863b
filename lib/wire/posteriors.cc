#include "wire/posteriors.h"

#include <utility>

#include "base/error.h"

namespace efda::wire {
namespace {

constexpr std::size_t kMessageBytes = std::size_t{128} * 1024;

std::size_t BytesOf(std::span<const Term> terms) {
  std::size_t bytes = 0;
  for (const Term& term : terms) bytes += term.feature.size() + term.text.size() + 20;
  return bytes;
}

void NameTable(const Extra& extra, v1::Table& table) {
  table.mutable_name()->assign(extra.name);
  table.mutable_columns()->Add(extra.columns.begin(), extra.columns.end());
}

}  // namespace

View<const float> Probabilities(const v1::Posteriors& posteriors) {
  const std::string& bytes = posteriors.probabilities().float32();
  const std::size_t rows = posteriors.rows();
  const auto classes = static_cast<std::size_t>(posteriors.classes_size());
  const auto ids = static_cast<std::size_t>(posteriors.ids_size());
  const std::size_t columns = posteriors.top() > 0 ? posteriors.top() : classes;
  const auto are_classes = [](const auto& indices, std::size_t count, std::size_t end) {
    return std::cmp_equal(indices.size(), count) &&
           std::ranges::all_of(indices, [end](std::uint32_t k) { return k < end; });
  };

  if (bytes.size() != rows * columns * sizeof(float) || (ids != 0 && ids != rows) ||
      !are_classes(posteriors.top_classes(), rows * posteriors.top(), classes) ||
      !are_classes(posteriors.decisions(), posteriors.decisions().empty() ? 0 : rows,
                   classes + 1)) {
    throw Error(Cause::kMalformed, "posteriors whose parts do not fit together");
  }
  return {reinterpret_cast<const float*>(bytes.data()), rows, columns};
}

void PosteriorWriter::Start(std::string_view model, std::span<const std::string> classes) {
  message_.Clear();
  rows_.clear();
  message_.mutable_model()->assign(model);

  // Each message repeats the names, so with very many it carries more rows to match, but
  // keeps within a Kafka record if it can.
  std::size_t name_bytes = 0;
  for (const std::string& name : classes) {
    message_.add_classes(name);
    name_bytes += name.size() + 2;
  }
  bytes_ = 0;
  most_bytes_ = std::clamp(8 * name_bytes, kMessageBytes, std::max(4 * kMessageBytes, name_bytes));
}

void PosteriorWriter::AddProbabilities(const Scored& scored, std::size_t first, std::size_t count) {
  const auto append = [bytes = message_.mutable_probabilities()->mutable_float32()](
                          const float* values, std::size_t size) {
    bytes->append(reinterpret_cast<const char*>(values), size * sizeof(float));
  };
  if (!scored.decisions.empty()) {
    message_.mutable_decisions()->Add(&scored.decisions[first], &scored.decisions[first] + count);
  }
  if (scored.classes.empty()) return;
  if (scored.top.columns == 0) {
    return append(scored.probabilities[first].data(), count * scored.classes.size());
  }

  message_.set_top(static_cast<std::uint32_t>(scored.top.columns));
  for (std::size_t row = first; row < first + count; ++row) {
    for (const std::uint32_t k : scored.top[row]) {
      message_.add_top_classes(k);
      append(&scored.probabilities[row][k], 1);
    }
  }
}

void PosteriorWriter::AddExtras(const Scored& scored, std::size_t first, std::size_t count) {
  for (int i = 0; const Extra& extra : scored.extras) {
    if (i == message_.extras_size()) NameTable(extra, *message_.add_extras());
    auto& values = *message_.mutable_extras(i++)->mutable_values();

    for (std::size_t row = first; row < first + count; ++row) {
      const std::span<const double> own = extra.values[row];
      if (!extra.by_class || scored.top.columns == 0) {
        values.Add(own.begin(), own.end());
        continue;
      }
      for (const std::uint32_t k : scored.top[row]) values.Add(own[k]);
    }
  }
}

// For the rows that come next in the message.
void PosteriorWriter::AddTerms(const Scored& scored, std::size_t first, std::size_t count) {
  for (std::uint32_t row = 0; row < count && !scored.terms.empty(); ++row) {
    for (const Term& term : scored.terms[first + row]) {
      v1::Posteriors::Term& encoded = *message_.add_terms();
      encoded.set_row(message_.rows() + row);
      encoded.mutable_feature()->assign(term.feature);
      encoded.set_text(term.text);
      encoded.set_contribution(term.contribution);
    }
  }
}

void PosteriorWriter::Add(std::string_view model, const TextColumn& ids, const Scored& scored) {
  const std::size_t columns = scored.top.columns > 0 ? scored.top.columns : scored.classes.size();
  std::size_t row_bytes = columns * sizeof(float);
  for (const Extra& extra : scored.extras) {
    row_bytes += sizeof(double) * (extra.by_class ? columns : extra.values.columns());
  }

  // With the same classes, only the number of coordinates or features can make a row's size differ.
  if (std::cmp_not_equal(message_.classes_size(), scored.classes.size()) ||
      row_bytes_ != row_bytes || holds_repeats_ != scored.is_repeat) {
    Flush();
    holds_repeats_ = scored.is_repeat;
    row_bytes_ = row_bytes;
  }

  for (std::size_t first = 0, end = 0; first < scored.rows.size(); first = end) {
    if (message_.rows() == 0) Start(model, scored.classes);

    std::size_t bytes = bytes_;
    for (; end < scored.rows.size() && bytes < most_bytes_; ++end) {
      bytes += row_bytes + (scored.terms.empty() ? 0 : BytesOf(scored.terms[end]));
      if (ids.absent()) continue;
      const std::string_view id = ids[scored.rows[end]];
      message_.add_ids()->assign(id);
      bytes += id.size() + 2;
    }
    bytes_ = bytes;

    const auto count = static_cast<std::uint32_t>(end - first);
    rows_.insert(rows_.end(), scored.rows.data() + first, scored.rows.data() + end);
    AddTerms(scored, first, count);
    message_.set_rows(message_.rows() + count);
    AddProbabilities(scored, first, count);
    AddExtras(scored, first, count);

    auto& runs = *message_.mutable_coverage();
    if (runs.empty() || runs.rbegin()->learned() != scored.learned) {
      runs.Add()->set_learned(scored.learned);
    }
    runs.rbegin()->set_rows(runs.rbegin()->rows() + count);

    if (bytes_ >= most_bytes_) Flush();
  }
}

void PosteriorWriter::Flush() {
  if (message_.rows() == 0) return;
  output_(message_);
  message_.set_rows(0);
}

}  // namespace efda::wire
