#include "wire/inspection.h"

#include "engine/inspection.h"
#include "wire/posteriors.h"

namespace efda::wire {

v1::RememberedEvent EventOf(std::string_view name, Model& model, std::string_view id) {
  const Event event = FindEvent(model, id);
  v1::RememberedEvent encoded;
  encoded.mutable_id()->assign(id);
  encoded.set_unix_seconds(event.stamp.time);
  encoded.set_received_unix_seconds(event.received);
  encoded.set_weight(event.weight);
  encoded.set_label_is_default(event.is_default);

  for (const auto& [column, value] : ByName(model.log().layout(event).columns, event.values)) {
    if (const auto* text = std::get_if<std::string_view>(&value)) {
      (*encoded.mutable_texts())[std::string(column)] = *text;
    } else {
      (*encoded.mutable_numbers())[std::string(column)] = std::get<double>(value);
    }
  }
  if (!event.label.empty()) {
    for (const Share& share : SharesOf(event.label))
      (*encoded.mutable_label())[share.name] = share.share;
  }

  const Batch batch = BatchOf(model, event);
  const auto into = [&](v1::Posteriors& target) -> Sink {
    return [&](const Scored& scored) {
      PosteriorWriter writer([&](v1::Posteriors& full) { target = full; });
      writer.Add(name, batch.ids, scored);
      writer.Flush();
    };
  };
  Repeat(model, event, 0, into(*encoded.mutable_served()));

  Query query{.first_draw = 0};
  if (!model.schema().numeric_label)
    query.settings = {{"outputs", "explanation,novelty"}, {"top", ""}};
  model.Predict(batch, into(*encoded.mutable_now()), query);
  return encoded;
}

v1::Reply::Pending PendingOf(Model& model, std::size_t count, std::string_view of_class) {
  constexpr std::size_t kMost = 10'000;
  if (count > kMost) throw Error(Cause::kLimit, "at most {} pending events can be listed", kMost);

  v1::Reply::Pending encoded;
  encoded.set_pending(model.log().count(Event::State::kPending));
  encoded.set_ranked(std::min<std::size_t>(encoded.pending(), kRankedEvents));
  const std::vector<std::string>& classes = model.schema().classes().texts();
  for (const PendingEvent& event : WorthLabelling(model, count, of_class)) {
    v1::Reply::Pending::Event& entry = *encoded.add_events();
    entry.set_id(event.id);
    entry.set_unix_seconds(event.time);
    if (!classes.empty()) entry.set_class_name(classes[event.predicted]);
    entry.set_probability(event.probability);
    entry.set_entropy(event.entropy);
  }
  return encoded;
}

}  // namespace efda::wire
