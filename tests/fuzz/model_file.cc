// A model file, as it is and with its size and checksum put right. What loads must work.
#include "wire/model_file.h"

#include <cstring>

#include <absl/strings/str_join.h>
#include <xxhash.h>

#include "fuzz/target.h"
#include "wire/models.h"

namespace efda::test {
namespace {

// Of a file with one model.
std::string Repaired(std::string file) {
  constexpr std::size_t kBodyStart = 32;
  if (file.size() < kBodyStart) return file;

  const std::size_t size = file.size() - kBodyStart;
  const std::array<std::uint64_t, 2> header{size, XXH3_64bits(file.data() + kBodyStart, size)};
  std::memcpy(file.data() + kBodyStart - sizeof(header), header.data(), sizeof(header));
  return file;
}

void Use(Model& model) {
  const std::size_t width = model.schema().shape().numbers;
  std::vector<std::vector<double>> rows(4, std::vector<double>(width, 1));
  std::ranges::fill(rows[1], 1e30);
  if (width > 0) rows[2][0] = NAN;

  Batch batch = BatchOf(rows, {"c0", "a", "new", ""});
  batch.names.clear();
  for (const Feature& feature : model.schema().features()) {
    if (!feature.categorical()) continue;
    batch.categories.push_back(TextColumn::Of({"red", "", "new", "blue"}, feature.name));
  }

  model.Predict(batch, CheckPosteriors);
  wire::Report("", model);
  model.Apply(batch, {}, CheckPosteriors);

  // Otherwise an import could keep the daemon from starting again.
  ModelState state = model.Save();
  state.statistics.Trust();
  Model(std::move(state)).Predict(batch, CheckPosteriors);
}

void Run(const std::string& file) {
  Engine::Models models;
  try {
    models = wire::DecodeModelFile(file);
  } catch (const Error&) {
    return;
  }
  for (auto& [name, model] : models) Use(model);
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (const auto& [spec, batch] : Examples()) {
    Engine engine;
    engine.Create("m", spec);
    engine.Apply("m", batch, {}, nullptr);
    seeds.push_back(absl::StrJoin(wire::EncodeModelFile(engine, {"m"}), ""));
    Require(Repaired(seeds.back()) == seeds.back(), "the repair knows the file's layout");
  }
  return seeds;
}

}  // namespace efda::test

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const google::protobuf::LogSilencer silencer;
  const std::string file(data, data + size);
  const std::string repaired = efda::test::Repaired(file);

  efda::test::Run(file);
  if (repaired != file) efda::test::Run(repaired);
  return 0;
}
