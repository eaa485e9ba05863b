#include "client/control_pool.h"

#include <map>
#include <string>
#include <tuple>

#include "net/state_dir.h"

namespace efda::client {
namespace {

// The place, the two public keys, and the timeout.
using Identity = std::tuple<std::string, std::string, std::string, Duration>;

Identity IdentityOf(const Target& target) {
  std::string place = target.control ? target.control->text() : target.state_dir.string();
  if (place.empty()) place = net::DefaultStateDir().string();
  if (!target.keys) return {place, "", "", target.timeout};
  return {place, target.keys->own.public_key, target.keys->server, target.timeout};
}

}  // namespace

std::shared_ptr<ControlPool> ControlPool::Of(const Target& target) {
  static std::mutex mutex;
  static std::map<Identity, std::weak_ptr<ControlPool>> pools;

  const Identity identity = IdentityOf(target);
  std::unique_lock lock(mutex);
  std::erase_if(pools, [](const auto& entry) { return entry.second.expired(); });
  if (std::shared_ptr<ControlPool> pool = pools[identity].lock()) return pool;

  // Looking for one daemon must not hold up the publishers of another.
  lock.unlock();
  auto pool = std::make_shared<ControlPool>(target);
  lock.lock();
  if (std::shared_ptr<ControlPool> earlier = pools[identity].lock()) return earlier;
  pools[identity] = pool;
  return pool;
}

ControlPool::ControlPool(const Target& target) : target_(target) {
  idle_.push_back(std::make_unique<Control>(target));

  // The daemon has been found, so further connections wait through its restarts.
  target_.connect_timeout = target.timeout;
}

std::unique_ptr<Control> ControlPool::Take() {
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    std::unique_ptr<Control> control = std::move(idle_.back());
    idle_.pop_back();
    return control;
  }
  return std::make_unique<Control>(target_);
}

void ControlPool::Borrow(const std::function<void(Control&)>& use) {
  std::unique_ptr<Control> control = Take();
  use(*control);

  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(control));
}

}  // namespace efda::client
