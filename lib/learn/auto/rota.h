// Which experts are worth their time. One sleeps once the combiner would hardly miss it. All are
// called to a new trial each time the labels have grown fourfold. Time is counted in the labels
// that the combiner has learned.
#pragma once

#include <bitset>
#include <span>
#include <string>

#include "learn/auto/combiner.h"

namespace efda {

class Rota {
 public:
  // A bit for each post.
  using Posts = std::bitset<8>;

  // Each post is one expert's opinions. The array must outlive the rota.
  // A worth of up to `chance_nats` is put down to chance.
  explicit Rota(std::span<const Combiner::Group> posts, double chance_nats = 0)
      : posts_(posts), chance_nats_(chance_nats) {}

  [[nodiscard]] bool IsAwake(std::size_t post) const { return !asleep_[post]; }
  [[nodiscard]] std::size_t awake() const { return posts_.size() - asleep_.count(); }

  void CountLabel() { ++labels_; }

  // After each event. Wakes experts and sends them to sleep, in the combiner too, and returns those
  // that have changed. The `needed` ones are awake whatever they are worth.
  Posts Update(Posts needed, Combiner& combiner);

  // Makes the next update a call.
  void CallSoon() { next_call_ = labels_; }

  // Until the first call.
  void StartAsleep(Combiner& combiner);

  void Save(const std::string& prefix, Arrays& arrays) const;
  void Load(const std::string& prefix, Arrays& arrays);

 private:
  void Wake(Posts posts, Combiner& combiner);
  void Call(Combiner& combiner);

  // Sends the expert of least worth to sleep, unless it earns its time. True if it did.
  bool Dismiss(Posts needed, Combiner& combiner);

  std::span<const Combiner::Group> posts_;
  double chance_nats_;
  Posts asleep_;
  std::size_t labels_ = 0;
  std::size_t next_call_ = 0;
  std::size_t next_review_ = 0;
};

}  // namespace efda
