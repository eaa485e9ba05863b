// The reply to a request of events: one JSON object for each of its rows, in order.
#pragma once

#include <fmt/format.h>

#include "daemon/core/ingest.h"
#include "daemon/transport/http/message.h"
#include "output/json_text.h"
#include "output/posterior_rows.h"

namespace efda::daemon::http {

// Rows are given by their places in the chunk's batch.
class RowReplies {
 public:
  // The chunk must outlive this.
  explicit RowReplies(const Chunk& chunk);

  PosteriorSink Sink();
  void AddRefusal(const v1::Refusal& refusal);
  void AddWaiting(std::size_t row);

  // A row that has nothing by now was a label or a retraction, and has been taken.
  Response Finish(bool is_array);

 private:
  struct Range {
    std::size_t first = 0;
    std::size_t end = 0;
  };

  void AddError(std::size_t line, std::string_view id, const v1::Refusal& refusal);
  void AddObject(std::size_t line, std::string_view id, std::string_view fields);

  const Chunk& chunk_;
  PosteriorRows rows_{JsonString};
  fmt::memory_buffer text_;
  std::vector<Range> objects_;  // In that, by line.
  std::optional<Cause> cause_;  // Of a refusal.
};

}  // namespace efda::daemon::http
