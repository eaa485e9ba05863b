#include "wire/model_file.h"

#include <bit>

#include <xxhash.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "wire/stored.h"

namespace efda::wire {
namespace {

static_assert(std::endian::native == std::endian::little,
              "the wire and the files are little-endian");

constexpr std::string_view kMagic = "EFDAMODL";
constexpr std::uint32_t kVersion = 2;

struct FileHeader {
  std::uint32_t version;
  std::uint32_t models;
};

struct RecordHeader {
  std::uint64_t size;
  std::uint64_t checksum;
};

template <typename Header>
std::string BytesOf(const Header& header) {
  return {reinterpret_cast<const char*>(&header), sizeof(header)};
}

std::string_view TakeBytes(std::string_view& bytes, std::size_t count) {
  if (count > bytes.size()) throw Error(Cause::kInvalid, "the model file is cut short");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

template <typename Header>
Header TakeHeader(std::string_view& bytes) {
  Header header{};
  TakeBytes(bytes, sizeof(header)).copy(reinterpret_cast<char*>(&header), sizeof(header));
  return header;
}

std::uint64_t Checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

void PutRecord(std::string body, std::vector<std::string>& pieces) {
  pieces.push_back(BytesOf(RecordHeader{body.size(), Checksum(body)}));
  pieces.push_back(std::move(body));
}

std::string_view TakeRecord(std::string_view& bytes) {
  const auto [size, checksum] = TakeHeader<RecordHeader>(bytes);
  const std::string_view body = TakeBytes(bytes, size);
  if (Checksum(body) == checksum) return body;
  throw Error(Cause::kInvalid, "the model file is damaged: a checksum does not match");
}

std::vector<std::string> RecordsOf(const Memory& memory) {
  Page all;
  for (const std::uint64_t number : memory.PageNumbers()) {
    for (const std::string& record : memory.WholePage(number).records) all.Append(record);
  }
  return std::move(all.records);
}

}  // namespace

std::vector<std::string> EncodeModelFile(const ExportedModels& models, Model::Extent extent) {
  const FileHeader header{kVersion, static_cast<std::uint32_t>(models.size())};
  std::vector<std::string> pieces{std::string(kMagic) + BytesOf(header)};
  for (const auto& [name, model] : models) {
    std::vector<std::string> records;
    if (extent == Model::Extent::kWithMemory) records = RecordsOf(model->memory());

    PutRecord(EncodeState({name, model->Save(extent), records.size()}), pieces);
    for (std::string& record : records) PutRecord(std::move(record), pieces);
  }
  return pieces;
}

ModelFile DecodeModelFile(std::string_view bytes) {
  if (!bytes.starts_with(kMagic)) throw Error(Cause::kInvalid, "not an efda model file");
  bytes.remove_prefix(kMagic.size());

  const auto header = TakeHeader<FileHeader>(bytes);
  if (header.version < 1 || header.version > kVersion) {
    throw Error(Cause::kInvalid,
                "the model file has format version {}, and this release reads up to {}: it is "
                "from a newer release, or damaged",
                header.version, kVersion);
  }

  ModelFile file;
  for (std::uint32_t count = 0; count < header.models; ++count) {
    auto [name, state, records] = DecodeState(TakeRecord(bytes));
    StoredEvents events;
    for (; records > 0; --records) events.Add(TakeRecord(bytes));

    file.is_backup = state.memory.has_value();
    if (count == limits::kModels ||
        !file.models.emplace(ModelName(name), Model(std::move(state), std::move(events))).second) {
      throw Error(Cause::kInvalid, "the model {} is repeated, or one too many", Quoted(name));
    }
  }
  if (!bytes.empty()) throw Error(Cause::kInvalid, "the model file is damaged: it is too long");
  return file;
}

}  // namespace efda::wire
