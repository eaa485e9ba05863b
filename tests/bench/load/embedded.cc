// The engine in this process, with no daemon and no storage.
#include <deque>

#include "base/file.h"
#include "bench/load/answers.h"
#include "bench/load/interface.h"
#include "testing/model_files.h"
#include "wire/now.h"

namespace efda::bench {
namespace {

using Models = std::map<std::string, Model>;

Models ModelsOf(const std::string& path) { return test::ModelsIn(ReadFile(path)); }

class EngineEvents final : public Interface {
 public:
  explicit EngineEvents(const Setup& setup)
      : setup_(setup),
        models_(ModelsOf(setup.backup)),
        answers_(setup),
        source_(setup, [this](std::size_t model, const Batch& batch) { Apply(model, batch); }) {
    if (setup.operation == Operation::kExplain) query_.settings["outputs"] = kExplanationOutputs;
  }

  void Send(std::size_t blocks) override { source_.Give(blocks); }
  void Flush() override { source_.Settle(); }

  [[nodiscard]] std::span<const float> likelihoods() const override {
    return answers_.likelihoods();
  }

 private:
  void Apply(std::size_t model, const Batch& batch) {
    Sink sink;
    if (setup_.operation != Operation::kLearn) {
      sink = [this, model](const Scored& scored) {
        answers_.Take(model, scored.classes, scored.probabilities);
      };
    }

    batch.Check();
    const std::string& name = setup_.models[model];
    const Applied applied = setup_.is_query() ? models_.at(name).Predict(batch, sink, query_)
                                              : models_.at(name).Apply(batch, Now(), sink);
    if (!applied.refusals.empty()) throw std::runtime_error(applied.refusals[0].message);
  }

  const Setup& setup_;
  Models models_;
  Query query_;
  Answers answers_;
  Source source_;
};

// Each block merges a model into the next one.
class Merges final : public Interface {
 public:
  explicit Merges(const Setup& setup) : names_(setup.models), models_(ModelsOf(setup.backup)) {
    const ModelState shard = ModelsOf(setup.shard).begin()->second.Save();
    while (shards_.size() < names_.size()) shards_.emplace_back(shard);
  }

  void Send(std::size_t blocks) override {
    for (; blocks > 0; --blocks, ++done_)
      models_.at(names_[done_]).Merge(std::move(shards_.at(done_)));
  }

 private:
  std::span<const std::string> names_;
  Models models_;
  std::deque<Model> shards_;
  std::size_t done_ = 0;
};

// Each block makes the next model from its saved state, and has it score a row.
class Restarts final : public Interface {
 public:
  explicit Restarts(const Setup& setup)
      : row_{.rows = 1, .numbers = Numbers(std::vector<float>(setup.features))} {
    for (const auto& [name, model] : ModelsOf(setup.backup)) states_.push_back(model.Save());
  }

  void Send(std::size_t blocks) override {
    for (; blocks > 0; --blocks) {
      Model& model = models_.emplace_back(std::move(states_.at(models_.size())));
      model.Predict(row_, [](const Scored& /*scored*/) {});
    }
  }

 private:
  Batch row_;
  std::vector<ModelState> states_;
  std::deque<Model> models_;
};

}  // namespace

std::unique_ptr<Interface> OpenEngine(const Setup& setup) {
  if (setup.operation == Operation::kMerge) return std::make_unique<Merges>(setup);
  if (setup.operation == Operation::kRestart) return std::make_unique<Restarts>(setup);
  return std::make_unique<EngineEvents>(setup);
}

}  // namespace efda::bench
