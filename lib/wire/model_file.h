// The file that holds exported models: versioned, and checksummed throughout. See docs/storage.md.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/engine.h"

namespace efda::wire {

// The file's bytes, in pieces.
std::vector<std::string> EncodeModelFile(const Engine& engine,
                                         const std::vector<std::string>& names,
                                         Model::Extent extent);

struct ModelFile {
  Engine::Models models;
  bool is_backup = false;  // They come with their memories.
};

// Throws for a file that is damaged, or from a newer release.
ModelFile DecodeModelFile(std::string_view bytes);

}  // namespace efda::wire
