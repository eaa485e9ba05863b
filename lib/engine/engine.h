// The named models: a state machine with no clock, thread, file or socket. Whatever throws here has
// changed nothing.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "engine/model.h"

namespace efda {

// The one model that is created on first use.
inline constexpr std::string_view kDefaultModel = "default";

// The model that a request means: an empty name is the default one. Throws if it is no valid name.
std::string_view ModelName(std::string_view given);

class Engine {
 public:
  using Models = std::map<std::string, Model, std::less<>>;

  void Create(std::string_view name, const Spec& spec);

  // Adds all of `models` or none. Without `replace`, none of their names may be taken.
  void Insert(Models models, bool replace);

  // Forgets what a model has learned, and keeps what it was created with.
  void Reset(std::string_view name);
  void Delete(std::string_view name);

  // As Model's. The default model exists once it has been given a batch to apply.
  Applied Apply(std::string_view name, const Batch& batch, Time now, const Sink& sink,
                Tape* tape = nullptr);
  Applied Predict(std::string_view name, const Batch& batch, const Sink& sink,
                  const Query& query = {});
  void Set(std::string_view name, const Settings& changes);
  void AddFeatures(std::string_view name, const std::vector<Spec::Declaration>& features);

  // A model that does not exist is created with the other's specification.
  Merged Merge(std::string_view name, Model other);

  // The model that Apply() gives this batch to.
  Model& ModelFor(std::string_view name, const Batch& batch);

  // Throws if there is no such model. Its policy is changed with Set().
  Model& Existing(std::string_view name);

  // The models that are to get this one's events too.
  [[nodiscard]] std::span<const std::string> ShadowsOf(std::string_view name) const;

  // Reads nothing of any model. Throws as Get() does.
  [[nodiscard]] bool IsShadow(std::string_view name) const;

  // Before its first use, the default model is an empty one.
  [[nodiscard]] const Model& Get(std::string_view name) const;
  [[nodiscard]] Model& Get(std::string_view name);

  [[nodiscard]] const Models& models() const { return models_; }

 private:
  // Changes the model. If that is the default one before its first use, it then exists.
  void Change(std::string_view name, const std::function<void(Model&)>& change);
  void NoteShadow(const std::string& name);

  Models models_;
  std::map<std::string, std::vector<std::string>, std::less<>> shadows_;
  Model unused_default_{Spec()};
};

}  // namespace efda
