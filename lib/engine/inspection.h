// Questions about the events that a model remembers. Each throws if one cannot be read.
#pragma once

#include <string>
#include <vector>

#include "engine/model.h"

namespace efda {

// Throws if there is none. A label that waits is no event.
Event FindEvent(const Model& model, std::string_view id);

// Shows the sink the posterior that the event was served, if it was, as that of this row.
void Repeat(const Model& model, const Event& event, std::size_t row, const Sink& sink);

// The event as a batch of one row, with its id.
Batch BatchOf(const Model& model, const Event& event);

// Among the latest pending events, those of which the model is least sure now; or those that are
// most probably of a class, if one is given. The first is the most so.
struct PendingEvent {
  std::string id;
  double time = 0;
  std::size_t predicted = 0;  // Or the given class.
  double probability = 0;     // Of that class.
  double entropy = 0;
};
inline constexpr std::size_t kRankedEvents = 100'000;
std::vector<PendingEvent> WorthLabelling(Model& model, std::size_t count,
                                         std::string_view of_class);

bool HasColumn(const Model& model, const std::string& column);
Error NoColumn(const Model& model, const std::string& column);

// Of the events that have this value in a column: as a text, or as a number.
std::vector<std::string> IdsWhere(const Model& model, const std::string& column,
                                  const std::string& value);

// Of the latest labelled events, by their values in a column, the commonest first. The last has no
// name if it is for the rest, and for those without a value.
inline constexpr std::size_t kGroupedEvents = 1'000'000;
inline constexpr std::size_t kGroups = 100;
std::vector<std::pair<std::string, Metrics>> MetricsBy(const Model& model,
                                                       const std::string& column);

}  // namespace efda
