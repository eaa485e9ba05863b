// Queries and commands, one at a time. Each throws Error if the daemon refuses it or stays silent.
// A command that returns is on disk, and was applied once however often it had to be sent.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/channel.h"
#include "engine/spec.h"
#include "feature/batch.h"

namespace efda::client {

// Which models a status lists: those whose names start with `prefix` and come after `after`.
struct ModelPage {
  std::string prefix;
  std::string after;
  std::optional<std::uint32_t> limit;  // The default, and the most, is 4,096.
};

// Gives a model file's next bytes, at most so many. It gives none at the end.
using ByteSource = std::function<std::string(std::size_t)>;

// Takes a model file's next bytes.
using ByteSink = std::function<void(std::string_view)>;

class Control {
 public:
  explicit Control(Target target = {}) : channel_(std::move(target)) {}

  v1::Status Status(const ModelPage& page = {});

  // Visits every model whose name starts with `prefix`, in order of name.
  void ForEachModel(const std::string& prefix,
                    const std::function<void(const v1::ModelSummary&)>& visit);

  // As Status() lists it, which leaves an idle model on disk. Nothing if there is no such model.
  std::optional<v1::ModelSummary> Find(const std::string& model);

  v1::ModelSummary Summary(const std::string& model);
  v1::ModelReport Show(const std::string& model);
  v1::Outcome Predict(const std::string& model, const Batch& batch, const Query& query = {});
  v1::Outcome Progress(const std::string& producer, bool on_feed, std::uint64_t refusals_from);
  v1::Outcome Refusals(std::uint32_t count);

  // Of the model, then of its shadows. With a column, also by its values.
  v1::Reply::Qualities Quality(const std::string& model, const std::string& by = {});

  v1::RememberedEvent Event(const std::string& model, const std::string& id);

  // Those of which the model is least sure, or that are most probably of a class.
  v1::Reply::Pending Pending(const std::string& model, std::uint32_t count,
                             const std::string& of_class = {});

  // Every remembered event that has this value in a column.
  v1::Reply::Done Retract(const std::string& model, const std::string& column,
                          const std::string& value);

  v1::Reply::Snapshots Snapshots(const std::string& model);
  void TakeSnapshot(const std::string& model, const std::string& name);
  void DeleteSnapshot(const std::string& model, const std::string& name);

  // To a snapshot's name, a date, or a time ago. The reply is empty if it had to be sent again.
  v1::Reply::Undone Rollback(const std::string& model, const std::string& to);

  // The shadow and its source change places. Returns the source's name.
  std::string Promote(const std::string& shadow);

  void Create(const std::string& model, const Spec& spec);
  void Reset(const std::string& model);
  void Delete(const std::string& model);

  // Returns the classes that the priors and costs name, and that the model has not seen yet.
  std::vector<std::string> Set(const std::string& model, const Settings& changes);

  // Model files travel in pieces, so a source or a sink needs little memory. If the daemon restarts
  // meanwhile, or they stall for a minute, these throw and have changed nothing.

  // A model file with the one model, or with all. The reply names them.
  v1::Reply::Done Export(const std::optional<std::string>& model, const ByteSink& sink);

  // The same, with the whole file as the attachments.
  Response Export(const std::optional<std::string>& model);

  // Gives the file's one model the name `model`, unless that is empty. Returns the models' names.
  std::vector<std::string> Import(const ByteSource& file, const std::string& model, bool replace);
  std::vector<std::string> Import(std::string_view file, const std::string& model, bool replace);

  // Adds the statistics of a model file. The reply says what became of its shards.
  v1::Reply::Done Merge(const std::string& model, const ByteSource& file);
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
  Response CallForPiece(v1::Request& request, std::span<const std::string_view> attachments = {});
  v1::Reply::Done Upload(v1::Request& request, const ByteSource& file);

  Channel channel_;
  v1::Origin origin_;
};

v1::Request PredictRequest(const std::string& model, const Batch& batch, const Query& query = {});

}  // namespace efda::client
