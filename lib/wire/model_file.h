// The file that holds exported models: versioned, and checksummed throughout. See docs/storage.md.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/engine.h"

namespace efda::wire {

using ExportedModels = std::map<std::string, const Model*>;

// The file's bytes, in pieces.
std::vector<std::string> EncodeModelFile(const ExportedModels& models, Model::Extent extent);

struct ModelFile {
  Engine::Models models;
  bool is_backup = false;  // They come with their memories.
};

// Throws for a file that is damaged, or from a newer release.
ModelFile DecodeModelFile(std::string_view bytes);

}  // namespace efda::wire
