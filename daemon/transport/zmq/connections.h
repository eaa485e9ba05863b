// Control over each of libzmq's connections, which its own interface does not give: it can only
// stop reading from all of a socket's peers, counts its queues in messages, buffers a message of
// many frames without a bound, and aborts when it has no descriptor for a connection.
//
// So connections.cc defines the few system calls that libzmq makes for them, and the dynamic linker
// gives it those. A connection is known by its descriptor. All is safe for any threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <zmq.hpp>

#include "daemon/core/frames.h"

namespace efda::daemon::connections {

// The shares for queued and for unfinished messages follow from it. Until then there are no bounds.
void SetBudget(std::size_t memory_bytes);

// That of the connection that a frame came on.
inline int DescriptorOf(zmq::message_t& frame) { return zmq_msg_get(frame.handle(), ZMQ_SRCFD); }

// Takes frames of one connection. They count against it for as long as they are kept, and one with
// too much is not read from. That holds back its sender, and no other.
Frames Charge(std::span<zmq::message_t> frames);

// Reads from it until its next message, even if it has too much.
void Resume(int descriptor);

// Closes those that have not taken what is sent to them for a second.
void DropStalled();

// How many have been closed or refused, for want of memory or descriptors.
std::uint64_t Dropped();

}  // namespace efda::daemon::connections
