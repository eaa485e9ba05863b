// A classifier that learns from the stream itself, and not from sufficient statistics. A model that
// has one asks it for every posterior, and keeps its statistics only to show them.
//
// Every tile has stamps. A stamp's position is its event's token: it is the same when the event is
// served, labelled, corrected and retracted, and it orders events however their labels come. The
// schema may be a tile ahead of what was learned.
#pragma once

#include <cstdint>

#include "feature/encoder.h"
#include "learn/learner.h"
#include "learn/predictor.h"

namespace efda {

class OnlineClassifier {
 public:
  virtual ~OnlineClassifier() = default;

  // The worst case, for limits.
  [[nodiscard]] virtual Cost CostAt(const Shape& shape) const = 0;

  // The heap memory that it holds now, which is cheap to ask. Scoring can raise it too, since what
  // is derived is made on first use.
  [[nodiscard]] virtual std::size_t bytes() const = 0;

  // The stream is cut into runs, which share their parameters. This is where the one that starts at
  // `first` must end at the latest.
  [[nodiscard]] virtual std::size_t RunEnd(const Tile& tile, std::size_t first) const = 0;

  // The log densities of a run of new events, one row each. No event's depend on its own label, or
  // on a later one's. The effort is exact for a model that refreshes after every label.
  virtual Matrix Serve(const Schema& schema, const Tile& run, Effort effort) = 0;

  // Takes every run, with labels or without, after it was served if it was. It refreshes its
  // parameters when that is due.
  virtual void Learn(const Schema& schema, const Tile& run) = 0;
  virtual void Refresh(const Schema& schema) = 0;

  // How many labelled events have come since the last refresh.
  [[nodiscard]] virtual std::uint64_t lag() const = 0;

  // Takes back labels that it has learned. Unless the tile corrects, it forgets the events too.
  virtual void Unlearn(const Schema& schema, const Tile& tile) = 0;

  // Keeps no value of these events, which have no label now, if they ever had one.
  virtual void Forget(std::span<const Stamp> stamps) = 0;

  // For a schema whose classes have moved to these places.
  virtual void Regroup(const Schema& schema, const Places& classes) = 0;

  // A quick fit is the stream's, and an exact one is for queries. Either is valid until this
  // classifier changes, and measures a row's deviance from the class that is nearest.
  virtual Predictor Fit(const Schema& schema, Effort effort) = 0;

  virtual void Describe(const Schema& schema, Tables& tables) = 0;

  // Puts what it holds of the numeric features in place of what the statistics say.
  virtual void ReplaceMarginals(const Schema& schema, Marginals& marginals) = 0;

  // `learned` follows from the events and their labels, and `served` from what it said of them.
  // Load() takes its own arrays out of both, and throws if they do not fit.
  virtual void Save(const Schema& schema, Arrays& learned, Arrays& served) = 0;
  virtual void Load(const Schema& schema, Arrays& learned, Arrays& served) = 0;
};

}  // namespace efda
