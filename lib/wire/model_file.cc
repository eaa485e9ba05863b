#include "wire/model_file.h"

#include <bit>

#include <xxhash.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "wire/models.h"

namespace efda::wire {
namespace {

static_assert(std::endian::native == std::endian::little,
              "the wire and the files are little-endian");

constexpr std::string_view kMagic = "EFDAMODL";
constexpr std::uint32_t kVersion = 1;

struct FileHeader {
  std::uint32_t version;
  std::uint32_t models;
};

struct ModelHeader {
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

}  // namespace

std::vector<std::string> EncodeModelFile(const Engine& engine,
                                         const std::vector<std::string>& names) {
  const FileHeader header{kVersion, static_cast<std::uint32_t>(names.size())};
  std::vector<std::string> pieces{std::string(kMagic) + BytesOf(header)};

  for (const std::string& name : names) {
    std::string body = EncodeState(name, engine.Get(name).Save());
    pieces.push_back(BytesOf(ModelHeader{body.size(), Checksum(body)}));
    pieces.push_back(std::move(body));
  }
  return pieces;
}

Engine::Models DecodeModelFile(std::string_view bytes) {
  if (!bytes.starts_with(kMagic)) throw Error(Cause::kInvalid, "not an efda model file");
  bytes.remove_prefix(kMagic.size());

  const auto header = TakeHeader<FileHeader>(bytes);
  if (header.version != kVersion) {
    throw Error(Cause::kInvalid,
                "the model file has format version {}, and this release reads up to {}: it is "
                "from a newer release, or damaged",
                header.version, kVersion);
  }

  Engine::Models models;
  for (std::uint32_t count = 0; count < header.models; ++count) {
    const auto [size, checksum] = TakeHeader<ModelHeader>(bytes);
    const std::string_view body = TakeBytes(bytes, size);
    if (Checksum(body) != checksum) {
      throw Error(Cause::kInvalid, "the model file is damaged: a checksum does not match");
    }

    auto [name, state] = DecodeState(body);
    if (count == limits::kModels || !models.emplace(ModelName(name), std::move(state)).second) {
      throw Error(Cause::kInvalid, "the model {} is repeated, or one too many", Quoted(name));
    }
  }

  if (!bytes.empty()) throw Error(Cause::kInvalid, "the model file is damaged: it is too long");
  return models;
}

}  // namespace efda::wire
