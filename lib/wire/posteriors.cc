#include "wire/posteriors.h"

#include "base/error.h"

namespace efda::wire {
namespace {

constexpr std::size_t kMessageBytes = std::size_t{128} * 1024;

}  // namespace

View<const float> Probabilities(const v1::Posteriors& posteriors) {
  const std::string& bytes = posteriors.probabilities().float32();
  const std::size_t rows = posteriors.rows();
  const auto classes = static_cast<std::size_t>(posteriors.classes_size());
  const auto ids = static_cast<std::size_t>(posteriors.ids_size());

  if (bytes.size() != rows * classes * sizeof(float) || (ids != 0 && ids != rows)) {
    throw Error(Cause::kMalformed, "posteriors whose parts do not fit together");
  }
  return {reinterpret_cast<const float*>(bytes.data()), rows, classes};
}

void PosteriorWriter::Start(std::string_view model, std::span<const std::string> classes) {
  message_.Clear();
  message_.mutable_model()->assign(model);

  // Each message repeats the names, so with very many it carries more rows to match.
  std::size_t name_bytes = 0;
  for (const std::string& name : classes) {
    message_.add_classes(name);
    name_bytes += name.size() + 2;
  }
  bytes_ = 0;
  most_bytes_ = std::max(kMessageBytes, 8 * name_bytes);
}

void PosteriorWriter::Add(std::string_view model, const TextColumn& ids, const Scored& scored) {
  if (static_cast<std::size_t>(message_.classes_size()) != scored.classes.size()) Flush();
  const std::size_t row_bytes = scored.classes.size() * sizeof(float);

  for (std::size_t first = 0, end = 0; first < scored.rows.size(); first = end) {
    if (message_.rows() == 0) Start(model, scored.classes);

    for (; end < scored.rows.size() && bytes_ < most_bytes_; ++end) {
      bytes_ += row_bytes;
      if (ids.absent()) continue;
      const std::string_view id = ids[scored.rows[end]];
      message_.add_ids()->assign(id);
      bytes_ += id.size() + 2;
    }

    const auto count = static_cast<std::uint32_t>(end - first);
    message_.set_rows(message_.rows() + count);
    message_.mutable_probabilities()->mutable_float32()->append(
        reinterpret_cast<const char*>(scored.probabilities[first].data()), count * row_bytes);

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
