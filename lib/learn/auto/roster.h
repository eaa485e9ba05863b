// The steady experts: who they are, where their opinions go, and which of them a shape can afford.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "learn/auto/centroids.h"
#include "learn/auto/combiner.h"
#include "learn/auto/forest.h"
#include "learn/auto/transform.h"

namespace efda {

// Each one's first opinion. The first six are Experts.
enum Seat : std::uint8_t {
  kLinear,
  kQuadratic,
  kFamilies,
  kSpline,
  kRadial,
  kCentroids,
  kForest = kCentroids + Centroids::kOpinions,
  kPriors = kForest + Forest::kOpinions,
  kLinearSharp,  // The linear expert again, hardly squashed: where it is right, it needs no help.
  kSteadyOpinions,
};

inline constexpr std::array kExpertSeats{kLinear, kQuadratic, kFamilies,
                                         kSpline, kRadial,    kCentroids};

// For a rota: the opinions of each of those, and then the forest's.
inline constexpr std::array<Combiner::Group, 7> kSteadyPosts{{{kLinear},
                                                              {kQuadratic},
                                                              {kFamilies},
                                                              {kSpline},
                                                              {kRadial},
                                                              {kCentroids, Centroids::kOpinions},
                                                              {kForest, Forest::kOpinions}}};
inline constexpr std::size_t kForestPost = kExpertSeats.size();

// Whether it works on an Expansion of the columns.
inline bool Expands(Seat seat) { return seat == kSpline || seat == kRadial; }

std::vector<std::string> SteadyNames();
std::vector<Combiner::Prior> SteadyPriors();

// Whether the experts that are never left out are worth their cost. Levels do not count.
bool AffordsExperts(const Shape& shape);

// Whether the expert in this seat is.
bool Affords(Seat seat, const Transform& transform, std::size_t classes);

// With no rows. An expansion is placed on the sample.
std::unique_ptr<Expert> MakeExpert(Seat seat, const Transform& transform, const KeptRows& sample,
                                   const Schema& schema, std::size_t classes);

std::unique_ptr<Expert> LoadExpert(Seat seat, const Transform& transform, const Schema& schema,
                                   std::size_t classes, Arrays& arrays);

}  // namespace efda
