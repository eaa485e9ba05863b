// Queries and commands, one at a time. Each throws Error if the daemon refuses it or stays silent.
// A command that returns is on disk, and was applied once however often it had to be sent.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/channel.h"
#include "engine/spec.h"
#include "feature/batch.h"

namespace efda::client {

class Control {
 public:
  explicit Control(Target target = {}) : channel_(std::move(target)) {}

  v1::Status Status();
  v1::ModelSummary Summary(const std::string& model);
  v1::ModelReport Show(const std::string& model);
  v1::Outcome Predict(const std::string& model, const Batch& batch, const Query& query = {});
  v1::Outcome Progress(const std::string& producer, bool on_feed, std::uint64_t refusals_from);
  v1::Outcome Refusals(std::uint32_t count);

  // Of the model, then of its shadows.
  v1::Reply::Qualities Quality(const std::string& model);

  void Create(const std::string& model, const Spec& spec);
  void Reset(const std::string& model);
  void Delete(const std::string& model);

  // Returns the classes that the priors and costs name, and that the model has not seen yet.
  std::vector<std::string> Set(const std::string& model, const Settings& changes);

  // The attachments are the bytes of a model file: with the one model, or with all.
  Response Export(const std::optional<std::string>& model);

  // Gives the file's one model the name `model`, unless that is empty. Returns the models' names.
  std::vector<std::string> Import(std::string_view file, const std::string& model, bool replace);

  // Adds the statistics of a model file. The reply says what became of its shards.
  v1::Reply::Done Merge(const std::string& model, std::string_view file);

  void AddFeatures(const std::string& model, const std::vector<Spec::Declaration>& features);

  // Returns whether the model is now as if its events had always had these classes.
  bool ChangeClasses(const std::string& model, const ClassChanges& changes);

  // Where this client finds an endpoint that Status() names.
  [[nodiscard]] net::Endpoint Locate(const std::string& endpoint) const;

  // For requests of one's own, many at a time. None may be pending during a call of the above.
  [[nodiscard]] Channel& channel() { return channel_; }

 private:
  Response Call(v1::Request& request, std::span<const std::string_view> attachments = {});
  v1::Reply::Done Command(v1::Request& request, std::span<const std::string_view> attachments = {});

  Channel channel_;
  v1::Origin origin_;
};

v1::Request PredictRequest(const std::string& model, const Batch& batch, const Query& query = {});

}  // namespace efda::client
