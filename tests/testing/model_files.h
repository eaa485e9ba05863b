// Model files, whole and in memory.
#pragma once

#include <map>
#include <string>

#include "wire/model_file.h"

namespace efda::test {

inline std::string BackupOf(const std::map<std::string, const Model*>& models) {
  wire::ModelFileWriter writer;
  for (const auto& [name, model] : models) writer.Add(name, *model, Model::Extent::kWithLog);
  writer.Finish();

  std::string bytes;
  while (!writer.empty()) bytes += writer.Next();
  return bytes;
}

// The file is read in pieces of this size.
inline std::map<std::string, Model> ModelsIn(std::string_view bytes, std::size_t piece = SIZE_MAX) {
  std::map<std::string, Model> models;
  wire::ModelFileReader reader(
      [](const auto&) {},
      [&](wire::NamedState named, LogContents log) {
        models.emplace(named.name, wire::LoadChecked(std::move(named.state), std::move(log)));
      });
  for (; !bytes.empty(); bytes.remove_prefix(std::min(piece, bytes.size())))
    reader.Add(bytes.substr(0, piece));
  reader.Finish();
  return models;
}

}  // namespace efda::test
