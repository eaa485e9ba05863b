// Control requests, for the tests of the daemon without its sockets.
#pragma once

#include "efda/v1/control.pb.h"
#include "wire/events.h"
#include "wire/models.h"

namespace efda::test {

inline v1::Events EventsOf(const std::string& model, const Batch& batch,
                           const std::string& producer = "", std::uint64_t sequence = 0) {
  v1::Events events;
  wire::Encode(batch, events);
  events.set_model(model);
  if (!producer.empty()) {
    events.mutable_origin()->set_producer(producer);
    events.mutable_origin()->set_sequence(sequence);
  }
  return events;
}

inline v1::Request Learning(v1::Events events) {
  v1::Request request;
  *request.mutable_learn()->mutable_events() = std::move(events);
  return request;
}

inline v1::Request Creating(const std::string& model, const Spec& spec) {
  v1::Request request;
  request.mutable_create()->set_model(model);
  *request.mutable_create()->mutable_spec() = wire::Encode(spec);
  return request;
}

// For a command that has only a model.
template <typename Command>
v1::Request Naming(Command* (v1::Request::*command)(), const std::string& model) {
  v1::Request request;
  (request.*command)()->set_model(model);
  return request;
}

}  // namespace efda::test
