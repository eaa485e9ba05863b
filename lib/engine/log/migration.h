// Turns the remembered events of format 1 into a log.
//
// That had pages of 1,024 serial numbers. An entry without an id changed the label of an earlier
// one of its page or, if it had no layout either, removed it.
#pragma once

#include <map>
#include <utility>

#include "engine/log/event_log.h"

namespace efda {

class PageMigration {
 public:
  // Each segment is shown as it is made, so that it can be moved out of memory.
  using OnSegment = std::function<void(const std::shared_ptr<Blob>&)>;

  // `state` is the stored one. It must outlive this, and is brought up to date.
  PageMigration(LogState& state, OnSegment on_segment);

  // Takes the records of one page after another, in order of page. Throws if one is damaged.
  void Add(std::string record);

  LogContents Finish() &&;

 private:
  void EndPage();

  std::map<std::uint64_t, Event> page_;
  LogState& state_;
  OnSegment on_segment_;
  std::uint64_t next_serial_;
  Segment tail_;
  std::vector<std::shared_ptr<Blob>> segments_;
};

}  // namespace efda
