// Reads messages whose rows are JSON: an object, an array of them, or JSON Lines. A file types its
// columns from its first lines. A message may have one row, so here the model does: JSON's numbers
// stay numbers, and its strings are whatever the model reads them as.
#pragma once

#include <memory>
#include <string_view>

#include "feature/schema.h"
#include "input/event_reader.h"

namespace efda {

// For one thread at a time. It only keeps what makes the next message quicker to read.
class MessageReader {
 public:
  static constexpr std::size_t kMostRows = 65'536;

  MessageReader();
  ~MessageReader();

  // Refills `chunk`, whose lines count the rows from 0. Of the options, only the columns' names
  // count, and none of those need be there. Throws if the message is cut short, or if its batch
  // would take more than `most_bytes`.
  void Read(std::string_view json, const ReaderOptions& options, const Schema& schema,
            std::size_t most_bytes, Chunk& chunk);

  void Clear();

 private:
  class Keys;
  std::unique_ptr<Keys> keys_;
};

// Whether it starts as an object or an array does.
bool LooksLikeJson(std::string_view message);

// Whether it starts as an array does.
bool IsJsonArray(std::string_view message);

}  // namespace efda
