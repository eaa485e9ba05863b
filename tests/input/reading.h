// Reads a file made from a string, and describes what came out in a form that is easy to compare.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>

#include "input/event_reader.h"

namespace efda {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

struct Reading {
  // Checks the chunk's batch, and adds its rows and errors.
  void Add(const Chunk& chunk);

  std::vector<Chunk> chunks;
  std::vector<std::string> rows;    // As in "x=1.5 city='Oslo' label:a id:e1 weight:2".
  std::vector<std::string> errors;  // As in "3 x: message".
  std::string failure;              // The fault of the whole file, if any.
};

Reading ReadPath(const std::string& path, const ReaderOptions& options = {});
Reading ReadText(std::string_view text, const ReaderOptions& options = {});

// The rows of a file that must have no fault of any kind.
std::vector<std::string> RowsOf(std::string_view text, const ReaderOptions& options = {});

std::string Repeated(std::string_view text, std::size_t count);

}  // namespace efda
