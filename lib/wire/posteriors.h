// Posteriors on the wire.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "efda/v1/posteriors.pb.h"
#include "engine/scored.h"
#include "feature/batch.h"

namespace efda::wire {

// The first frame of a model's posteriors. No name holds a slash, so no topic starts another.
inline std::string Topic(std::string_view model) { return std::string(model) + '/'; }

// One column a class, or a place among the top classes. Throws if the message's parts do not fit
// together. Valid as long as the message is.
View<const float> Probabilities(const v1::Posteriors& posteriors);

// Gathers one batch's scored rows into messages. A message ends where the classes change, and
// before it grows large: queues are bounded in messages, so that bounds them in bytes.
class PosteriorWriter {
 public:
  using Output = std::function<void(v1::Posteriors&)>;

  explicit PosteriorWriter(Output output) : output_(std::move(output)) {}

  // `ids` are the batch's.
  void Add(std::string_view model, const TextColumn& ids, const Scored& scored);

  // Ends the batch.
  void Flush();

  // Of the message that is being put out: its posteriors have all been served before.
  [[nodiscard]] bool holds_repeats() const { return holds_repeats_; }

  // And the places of its rows in the batch.
  [[nodiscard]] const Indices& rows() const { return rows_; }

 private:
  void Start(std::string_view model, std::span<const std::string> classes);
  void AddProbabilities(const Scored& scored, std::size_t first, std::size_t count);
  void AddTerms(const Scored& scored, std::size_t first, std::size_t count);
  void AddExtras(const Scored& scored, std::size_t first, std::size_t count);

  Output output_;
  v1::Posteriors message_;
  Indices rows_;
  bool holds_repeats_ = false;
  std::size_t row_bytes_ = 0;
  std::size_t bytes_ = 0;
  std::size_t most_bytes_ = 0;
};

}  // namespace efda::wire
