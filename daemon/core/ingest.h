// Gives a batch to a model and its shadows: its events are scored, published, learned and counted.
#pragma once

#include "daemon/core/batcher.h"
#include "daemon/core/host.h"

namespace efda::daemon {

// Gets each message of a batch's posteriors, with the places of its rows in the batch.
using PosteriorSink = std::function<void(const v1::Posteriors&, std::span<const std::size_t> rows)>;

// `parts` cover the batch. What became of it goes into `outcome`, which only the feed lacks. With a
// sink, an event that came before gets the posterior that it was served. Throws, having counted and
// changed nothing, if the batch is refused whole.
void Ingest(Host& host, const std::string& model, const Batch& batch, std::span<const Part> parts,
            v1::Outcome* outcome = nullptr, const PosteriorSink& sink = nullptr);

// Only scores it, and returns the rows that it refused.
std::vector<Refusal> Score(Host& host, const std::string& model, const Batch& batch,
                           const Query& query, const PosteriorSink& sink);

// Counts all the rows of one message as refused.
void Refuse(Counters& counters, const Error& error, std::string_view model, const Part& part,
            bool on_feed);

}  // namespace efda::daemon
