// A model file, as it is and with its sizes and checksums put right. What loads must work.
#include "testing/model_files.h"

#include <cstring>

#include <xxhash.h>

#include "fuzz/target.h"
#include "wire/models.h"
#include "wire/quality.h"

namespace efda::test {
namespace {

std::string Repaired(std::string file) {
  std::array<std::uint64_t, 2> header{};  // A record's size and checksum.
  for (std::size_t body = 32; body <= file.size(); body += header[0] + sizeof(header)) {
    std::memcpy(header.data(), file.data() + body - sizeof(header), sizeof(header));
    header[0] = std::min(header[0], file.size() - body);
    header[1] = XXH3_64bits(file.data() + body, header[0]);
    std::memcpy(file.data() + body - sizeof(header), header.data(), sizeof(header));
  }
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
  model.Apply(LabelsOf({"e0", "e7", "e9"}, {"c1", "c0", "c0"}), {}, CheckPosteriors);
  model.Apply(RetractionOf({"e1", "e2"}), {}, CheckPosteriors);
  wire::QualityOf("", model);

  // Otherwise an import could keep the daemon from starting again.
  Reloaded(model).Predict(batch, CheckPosteriors);
}

void Run(const std::string& file) {
  std::map<std::string, Model> models;
  try {
    models = ModelsIn(file);
  } catch (const Error&) {
    return;
  }
  for (auto& [name, model] : models) Use(model);
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (const auto& [spec, batch] : Examples()) {
    Model model(spec);
    model.Apply(WithIds(batch), {}, CheckPosteriors);
    seeds.push_back(BackupOf({{"m", &model}}));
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
