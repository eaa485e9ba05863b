// The one way in for events, from the feed or the control socket: they are scored, published,
// learned and accounted for.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "daemon/service/accounts.h"
#include "daemon/service/state.h"
#include "wire/posteriors.h"

namespace efda::daemon {

// The rows of a batch that came in one message.
struct Part {
  std::size_t rows = 0;
  std::string_view producer;   // Empty if the message was not numbered.
  std::uint64_t sequence = 0;  // Of the first of these rows.
  std::size_t skipped = 0;     // The message's rows before them.
  bool on_feed = true;
  std::size_t refused = 0;  // The intake counts them here.
};

class Intake {
 public:
  using Publish = wire::PosteriorWriter::Output;
  using OnAlarm = std::function<void(const v1::Alarm&)>;

  Intake(Loop& loop, State& state, Accounts& accounts, Publish publish, OnAlarm on_alarm);

  // Gives the batch to the model's shadows too, so it needs all of State::ClaimsOf().
  //
  // `parts` cover the batch. What became of it, and with `posteriors` those too, also go into
  // `outcome` if there is one. Throws, having counted and changed nothing, if the batch is refused
  // whole.
  void Apply(const std::string& model, const Batch& batch, std::span<Part> parts,
             v1::Outcome* outcome = nullptr, bool posteriors = false);

  // Counts all the rows of one message as refused.
  void Refuse(const Error& error, std::string_view model, Part& part);

  // If set, it is told of each batch that a model has taken, and how long that took.
  std::function<void(std::string_view model, const Batch&, const Applied&,
                     std::chrono::nanoseconds)>
      on_batch;

 private:
  // Publishes one batch's posteriors. It is kept for the next, with its buffers.
  struct Outlet {
    Outlet(Loop& loop, const Publish& publish);

    v1::Outcome* copy_to = nullptr;
    wire::PosteriorWriter writer;
  };

  Applied Take(const std::string& model, const Batch& batch, Time now, v1::Outcome* copy_to);
  void Shadow(const std::string& model, const Batch& batch, Time now);
  static void Attribute(v1::Refusal& refusal, std::string_view model, Part& part);

  Loop& loop_;
  State& state_;
  Accounts& accounts_;
  Publish publish_;
  OnAlarm on_alarm_;
  std::vector<std::unique_ptr<Outlet>> idle_outlets_;
};

}  // namespace efda::daemon
