// Control connections that the publishers of a process share. A publisher asks only now and then,
// so there are as many as have been in use at once, and not one for each. Any thread may use it.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "client/control.h"

namespace efda::client {

class ControlPool {
 public:
  // The same for equal targets, for as long as anyone holds it. Throws if it finds no daemon.
  static std::shared_ptr<ControlPool> Of(const Target& target);

  explicit ControlPool(const Target& target);

  // Lends `use` a connection that nobody else is using.
  void Borrow(const std::function<void(Control&)>& use);

 private:
  std::unique_ptr<Control> Take();

  Target target_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Control>> idle_;
};

}  // namespace efda::client
