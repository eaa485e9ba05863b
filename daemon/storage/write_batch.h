// Changes that reach the disk together, or not at all.
#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <memory>
#include <vector>

#include <xxhash.h>

#include "engine/log/blob.h"
#include "store/blob_folder.h"
#include "store/store.h"

namespace efda::daemon {

inline std::uint64_t BlobChecksum(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

inline Blob::Source SourceOf(const std::shared_ptr<store::BlobFile>& file) {
  return {std::bind_front(&store::BlobFile::Read, file),
          std::bind_front(&store::BlobFile::ReadAhead, file)};
}

struct WriteBatch {
  struct NewFile {
    std::shared_ptr<store::BlobFile> file;
    std::shared_ptr<Blob> blob;  // Null once the file has it.

    // The blob is then read from the file. Throws if it cannot.
    void Write() {
      if (!blob) return;
      file->Write(blob->Read(0, blob->size()).bytes);
      blob->MoveTo(SourceOf(file));
      blob.reset();
    }
  };

  void Append(WriteBatch later) {
    std::ranges::move(later.changes, std::back_inserter(changes));
    std::ranges::move(later.new_files, std::back_inserter(new_files));
    std::ranges::move(later.obsolete_files, std::back_inserter(obsolete_files));
    erases |= later.erases;
    std::ranges::move(later.on_stored, std::back_inserter(on_stored));
  }

  std::vector<store::Change> changes;
  std::vector<NewFile> new_files;
  std::vector<std::shared_ptr<store::BlobFile>> obsolete_files;
  std::vector<std::function<void()>> on_stored;  // Called on the committer's thread.
  bool erases = false;  // No earlier record is to stay in the database's own log.
};

}  // namespace efda::daemon
