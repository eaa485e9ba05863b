// What some partitions of a stream have learned and served by themselves. Shares add up to the
// model of the whole stream. Unlike a model, a share may know classes of which it has no row.
#pragma once

#include <optional>
#include <string>

#include "engine/model.h"

namespace efda {

class ModelShare {
 public:
  // Why several partitions' shares would not add up to the model of one fit. Nothing if they do.
  static std::optional<std::string> Obstacle(const Spec& spec);

  // The model with which each of so many partitions starts.
  static Model Start(const Spec& spec, std::size_t partitions);

  // The stored form of the share of such a model: without its peers' rows, and without its memory.
  static ModelState Of(const Model& model, std::size_t partitions);

  explicit ModelShare(ModelState state);
  [[nodiscard]] ModelState Save() const { return model_.Save(Model::Extent::kWithoutLog); }

  // Throws if the two have taken one feature for different types.
  void Add(ModelShare other);

  // Makes it the peers of a partition's model, in place of the earlier ones: that scores with these
  // rows and its own. Throws as Add() does, having changed nothing.
  void Join(Model& model) &&;

  // Its rows as a model's own, under this name.
  Model Finish(ShardName name) &&;

 private:
  static Alignment Adopt(const Model& other, Model& model);

  Model model_;
};

}  // namespace efda
