// What the measurements of efdad share: its model, and its posteriors.
#pragma once

#include <unordered_map>

#include "bench/workload.h"
#include "client/control.h"
#include "client/subscriber.h"
#include "wire/posteriors.h"

namespace efda::bench {

inline client::Target CreateModel(const Options& options, const Workload& workload) {
  client::Target target{.control = net::Endpoint(options.endpoint),
                        .connect_timeout = std::chrono::seconds(10)};
  client::Control(target).Create("", workload.spec());
  return target;
}

// Receives the posteriors, and fails if one is missed.
class Listener {
 public:
  Listener(const client::Target& target, const Workload& workload)
      : subscriber_(target, ""), loss_(workload) {}

  void TakeWhatHasCome() {
    while (const auto received = subscriber_.Next({})) Take(*received);
  }

  void Await(std::uint64_t count) {
    while (received_ < count) Take(subscriber_.Next(std::chrono::minutes(1)).value());
  }

  [[nodiscard]] const LossCurve& loss() const { return loss_; }

 private:
  void Take(const client::Received& received) {
    if (received.missed > 0) throw std::runtime_error("the subscriber missed posteriors");
    const v1::Posteriors& posteriors = received.posteriors;
    const View<const float> probabilities = wire::Probabilities(posteriors);
    received_ += probabilities.rows;

    for (std::size_t row = 0; loss_.wants_more() && row < probabilities.rows; ++row) {
      for (; classes_ < probabilities.columns; ++classes_) {
        places_[std::stoul(posteriors.classes(static_cast<int>(classes_))) - 1] = classes_;
      }
      const auto place = places_.find(loss_.next_label());
      loss_.Add(place == places_.end() ? 0 : probabilities[row][place->second]);
    }
  }

  client::Subscriber subscriber_;
  LossCurve loss_;
  std::uint64_t received_ = 0;
  std::size_t classes_ = 0;
  std::unordered_map<std::size_t, std::size_t> places_;
};

}  // namespace efda::bench
