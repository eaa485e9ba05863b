// Models by name, for a program that embeds them. Whatever throws here has changed nothing.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "engine/model.h"

namespace efda {

// The one model that is always created on first use.
inline constexpr std::string_view kDefaultModel = "default";

// The model that a request means: an empty name is the default one. Throws if it is no valid name.
std::string_view ModelName(std::string_view given);

class Engine {
 public:
  using Models = std::map<std::string, Model, std::less<>>;

  void Create(std::string_view name, const Spec& spec);
  void Delete(std::string_view name);

  // Throws if there is no such model. The default one is created if need be.
  Model& Get(std::string_view name);
  [[nodiscard]] const Models& models() const { return models_; }

  // As Model's.
  Applied Apply(std::string_view name, const Batch& batch, Time now, const Sink& sink) {
    return Get(name).Apply(batch, now, sink);
  }
  Applied Predict(std::string_view name, const Batch& batch, const Sink& sink,
                  const Query& query = {}) {
    return Get(name).Predict(batch, sink, query);
  }
  void Reset(std::string_view name) { Get(name).Reset(); }

 private:
  Models models_;
};

}  // namespace efda
