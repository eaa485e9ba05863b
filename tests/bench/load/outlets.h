// How batches get to efdad. The client's own senders serve wherever they can: that is for events of
// one model. Each has sockets of its own, so a process cannot have a thousand of them.
#pragma once

#include <functional>
#include <memory>

#include "bench/load/setup.h"
#include "client/target.h"
#include "efda/v1/posteriors.pb.h"
#include "feature/batch.h"

namespace efda::bench {

class Outlet {
 public:
  virtual ~Outlet() = default;
  virtual void Send(const std::string& model, const Batch& batch) = 0;
  virtual void Flush() = 0;
};

using OnPosteriors = std::function<void(const v1::Posteriors&)>;

client::Target TargetOf(const Setup& setup);

std::unique_ptr<Outlet> FeedOutlet(const Setup& setup);

// The posteriors of a query come with its replies.
std::unique_ptr<Outlet> ControlOutlet(const Setup& setup, OnPosteriors on_posteriors);

}  // namespace efda::bench
