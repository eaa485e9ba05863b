// Every stated limit. docs/limits.md says what happens at each.
#pragma once

#include <cstddef>

namespace efda::limits {

inline constexpr std::size_t kMebibyte = std::size_t{1} << 20;

inline constexpr std::size_t kMessageBytes = 64 * kMebibyte;
inline constexpr std::size_t kSparseBytes = 64 * kMebibyte;  // A message's sparse columns, as text.
inline constexpr std::size_t kMessageRows = 262'144;
inline constexpr std::size_t kMessageTexts = 2'097'152;
inline constexpr std::size_t kReplyProbabilities = 16'777'216;

inline constexpr std::size_t kModels = 100'000;
inline constexpr std::size_t kFeatures = 4'096;
inline constexpr std::size_t kClasses = 16'384;
inline constexpr std::size_t kCategories = 16'384;  // Named, for each feature. More are hashed.
inline constexpr std::size_t kTokenBytes = 192 * kMebibyte;  // Of one table of hashed tokens.
inline constexpr std::size_t kModelBytes = 1'024 * kMebibyte;

inline constexpr std::size_t kShards = 4'096;  // Merged into one model.
inline constexpr std::size_t kModelNameBytes = 128;
inline constexpr std::size_t kTextBytes = 1'024;  // A name: of a feature, class, category or event.
inline constexpr std::size_t kValueBytes = 4 * kMebibyte;  // A text, or a sparse vector as text.
inline constexpr std::size_t kProducerNameBytes = 128;

inline constexpr std::size_t kProducers = 65'536;  // On the feed, and as many on control.
inline constexpr std::size_t kRememberedRefusals = 10'000;

inline constexpr std::size_t kCount = std::size_t{1} << 53;  // A double holds every count up to it.

// With these, a weighted sum of squares over 1e20 events still fits a double.
inline constexpr double kMagnitude = 1e130;
inline constexpr double kWeight = 1e15;

}  // namespace efda::limits
