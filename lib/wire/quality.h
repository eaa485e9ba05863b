// A model's metrics and alarms on the wire.
#pragma once

#include <string>
#include <string_view>

#include "efda/v1/quality.pb.h"
#include "engine/model.h"

namespace efda::wire {

// The first frame of a model's alarms. No model's name holds an @.
inline std::string AlarmTopic(std::string_view model) {
  return "@drift/" + std::string(model) + '/';
}

v1::Alarm Encode(const Alarm& alarm, std::string_view model, const Schema& schema);
// Of two classes, `rare` is the one to find. By default it is the rarer in these metrics.
v1::Metrics Encode(const Metrics& metrics, const Schema& schema,
                   std::optional<std::size_t> rare = {});

// The metrics of the remembered events, by their values in a column.
void AddLevels(const Model& model, const std::string& column, v1::Quality& quality);
v1::Quality QualityOf(std::string_view name, const Model& model);

// With other metrics than the model's own, such as those of test rows.
v1::Quality QualityOf(std::string_view name, const Model& model, const Scorecard& scorecard);

}  // namespace efda::wire
