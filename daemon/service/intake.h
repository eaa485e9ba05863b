// The one way in for events, from the feed or the control socket: they are scored, published,
// learned and accounted for.
#pragma once

#include <chrono>
#include <functional>
#include <span>
#include <string_view>

#include "daemon/service/accounts.h"
#include "daemon/service/state.h"
#include "wire/posteriors.h"

namespace efda::daemon {

// The rows of a batch that came in one message.
struct Part {
  std::size_t rows = 0;
  v1::Producer* producer = nullptr;  // Null if the message was not numbered.
  std::uint64_t sequence = 0;        // Of the first of these rows.
  std::size_t skipped = 0;           // The message's rows before them.
  bool on_feed = true;
};

class Intake {
 public:
  using OnAlarm = std::function<void(const v1::Alarm&)>;

  Intake(State& state, Accounts& accounts, wire::PosteriorWriter::Output publish, OnAlarm on_alarm);

  // Gives the batch to the model's shadows too.
  //
  // `parts` cover the batch. What became of it, and with `posteriors` those too, also go into
  // `outcome` if there is one. Throws, having counted and changed nothing, if the batch is refused
  // whole.
  void Apply(std::string_view model, const Batch& batch, std::span<const Part> parts,
             v1::Outcome* outcome = nullptr, bool posteriors = false);

  // Counts all the rows of one message as refused.
  void Refuse(const Error& error, std::string_view model, const Part& part);

  // If set, it is told of each batch that a model has taken, and how long that took.
  std::function<void(std::string_view model, const Batch&, const Applied&,
                     std::chrono::nanoseconds)>
      on_batch;

 private:
  Applied Take(std::string_view model, const Batch& batch, Time now);
  void Shadow(const std::string& model, const Batch& batch, Time now);
  static void Attribute(v1::Refusal& refusal, std::string_view model, const Part& part);

  State& state_;
  Accounts& accounts_;
  OnAlarm on_alarm_;
  v1::Outcome* copy_to_ = nullptr;
  wire::PosteriorWriter writer_;
};

}  // namespace efda::daemon
