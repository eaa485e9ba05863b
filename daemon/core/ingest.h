// Gives a batch to a model and its shadows: its events are scored, published, learned and counted.
#pragma once

#include "daemon/core/batcher.h"
#include "daemon/core/host.h"

namespace efda::daemon {

// `parts` cover the batch. What became of it, and with `posteriors` those too, also go into
// `outcome`, which only the feed lacks. Throws, having counted and changed nothing, if it is
// refused whole.
void Ingest(Host& host, const std::string& model, const Batch& batch, std::span<const Part> parts,
            v1::Outcome* outcome = nullptr, bool posteriors = false);

// Counts all the rows of one message as refused.
void Refuse(Counters& counters, const Error& error, std::string_view model, const Part& part,
            bool on_feed);

}  // namespace efda::daemon
