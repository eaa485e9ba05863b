#include "client/channel.h"

#include <thread>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "net/state_dir.h"
#include "wire/parse.h"

namespace efda::client {
namespace {

using namespace std::chrono_literals;

constexpr Duration kPollTime = 50ms;
constexpr Duration kRetryDelay = 250ms;  // After the daemon asked for it.
constexpr Duration kSilence = 10s;       // A reply that takes longer may have been dropped.

constexpr int kHandshakeFailures = ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL |
                                   ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |
                                   ZMQ_EVENT_HANDSHAKE_FAILED_AUTH;

std::size_t SizeOf(const net::Frames& frames) {
  std::size_t bytes = 0;
  for (const zmq::message_t& frame : frames) bytes += frame.size();
  return bytes;
}

}  // namespace

Channel::Link::Link(const Target& target, net::Endpoint address)
    : endpoint(std::move(address)),
      socket(OpenSocket(zmq::socket_type::dealer)),
      monitor(Context(), socket,
              ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED | kHandshakeFailures) {
  socket.set(zmq::sockopt::sndhwm, 0);  // The caller bounds what is under way.
  socket.set(zmq::sockopt::rcvhwm, 0);
  target.Connect(socket, endpoint);
}

Channel::Channel(Target target) : target_(std::move(target)) {
  const Clock::time_point deadline = Clock::now() + target_.connect_timeout;
  for (FollowConnection(); !link_ || !link_->connected; FollowConnection()) {
    if (Clock::now() > deadline) throw NoDaemon();
    Wait(10ms);
  }
}

Error Channel::NoDaemon() const {
  if (handshake_failed_) {
    return {Cause::kForbidden, "the handshake with {} failed: {}", Printable(endpoint().text()),
            target_.keys ? "the server's key is wrong, or the daemon has no keys"
                         : "the daemon may need a key and the server's key"};
  }
  if (target_.control) {
    const std::string name = Printable(target_.control->text());
    return {Cause::kUnavailable, "no daemon answers at {0}; start one with: efdad --control {0}",
            name};
  }
  const Path folder = target_.state_dir.empty() ? net::DefaultStateDir() : target_.state_dir;
  return {Cause::kUnavailable, "no daemon is running in {0}; start one with: efdad --state-dir {0}",
          Printable(folder.string())};
}

void Channel::FollowConnection() {
  // A daemon that starts again may note another endpoint.
  if (!link_ || !link_->connected) {
    const std::optional<net::Endpoint> found = target_.FindControl();
    if (!found) return;
    if (!link_ || found->text() != endpoint().text()) {
      link_ = std::make_unique<Link>(target_, *found);
    }
  }

  while (const std::optional<int> event = link_->monitor.Next()) {
    link_->connected = *event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED;
    if (*event != ZMQ_EVENT_DISCONNECTED) handshake_failed_ = !link_->connected;
    if (link_->connected) resend_at_ = {};
    if (*event == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH) {
      GiveUp({Cause::kForbidden, "the daemon at {} does not accept this key",
              Printable(endpoint().text())});
    }
  }
}

void Channel::Wait(Duration longest) {
  if (!link_) return std::this_thread::sleep_for(longest);
  WaitForInput({link_->socket, link_->monitor.socket()}, longest);
}

void Channel::Transmit(Pending& pending) {
  net::Frames copies(pending.frames.size());
  for (std::size_t i = 0; i < copies.size(); ++i) copies[i].copy(pending.frames[i]);  // Shares.
  net::Send(link_->socket, copies);
}

void Channel::TransmitAll() {
  for (Pending& pending : pending_) {
    if (!pending.response) Transmit(pending);
  }
  resend_at_ = Clock::now() + kSilence;
}

void Channel::Send(v1::Request& request, std::span<const std::string_view> attachments) {
  request.set_id(last_id_ + 1);
  Pending pending{.id = request.id()};
  wire::CheckSize(pending.frames.emplace_back(net::Serialise(request)).size());
  for (const std::string_view bytes : attachments) pending.frames.emplace_back(bytes);

  if (pending_.empty()) {
    FollowConnection();

    // After a refused key or mechanism, libzmq never connects that socket again.
    if (std::exchange(handshake_failed_, false)) {
      link_ = std::make_unique<Link>(target_, endpoint());
    }
    last_progress_ = Clock::now();
    resend_at_ = last_progress_ + kSilence;
  }
  if (link_->connected) Transmit(pending);

  ++last_id_;
  pending_bytes_ += SizeOf(pending.frames);
  pending_.push_back(std::move(pending));
}

void Channel::GiveUp(const Error& error) {
  pending_.clear();
  pending_bytes_ = 0;
  throw error;
}

void Channel::Accept(Response response) {
  const v1::Reply& reply = response.reply;
  if (reply.id() == 0) {
    GiveUp({Cause::kMalformed, "the daemon could not read a request: {}", reply.error().message()});
  }
  if (pending_.empty() || reply.id() < pending_.front().id || reply.id() > last_id_) return;

  // A later request is out of order when one before it was turned away.
  const std::size_t place = reply.id() - pending_.front().id;
  const v1::Cause cause = reply.error().cause();
  if (cause == v1::CAUSE_UNAVAILABLE || (cause == v1::CAUSE_OUT_OF_ORDER && place > 0)) {
    if (cause == v1::CAUSE_UNAVAILABLE) excuse_ = reply.error().message();
    resend_at_ = std::min(resend_at_, Clock::now() + kRetryDelay);
  } else if (!pending_[place].response) {
    pending_[place].response = std::move(response);
  }
}

void Channel::ReadResponses() {
  for (net::Frames frames; !(frames = net::Receive(link_->socket)).empty();) {
    Response response;
    if (!response.reply.ParseFromArray(frames[0].data(), static_cast<int>(frames[0].size()))) {
      GiveUp({Cause::kMalformed, "{} is not an efda control socket", Printable(endpoint().text())});
    }
    std::move(frames.begin() + 1, frames.end(), std::back_inserter(response.attachments));
    Accept(std::move(response));
  }
}

std::optional<Response> Channel::Receive(Duration wait) {
  const Clock::time_point deadline = Clock::now() + wait;
  while (!pending_.front().response) {
    ReadResponses();
    if (pending_.front().response) break;

    FollowConnection();
    const Clock::time_point now = Clock::now();
    if (now - last_progress_ > target_.timeout) {
      if (!link_->connected) GiveUp(NoDaemon());
      GiveUp({Cause::kUnavailable, "{} within {:g} s",
              excuse_.empty() ? "no answer" : excuse_ + "; no change",
              std::chrono::duration<double>(target_.timeout).count()});
    }
    if (link_->connected && now >= resend_at_) TransmitAll();
    if (now >= deadline) return std::nullopt;
    Wait(std::min(kPollTime, ceil<Duration>(deadline - now)));
  }

  Response response = std::move(*pending_.front().response);
  pending_bytes_ -= SizeOf(pending_.front().frames);
  pending_.pop_front();

  if (response.reply.has_error()) {
    const v1::Error& error = response.reply.error();
    GiveUp({static_cast<Cause>(error.cause()), "{}", error.message()});
  }
  last_progress_ = Clock::now();
  if (resend_at_ > last_progress_ + kRetryDelay) resend_at_ = last_progress_ + kSilence;
  excuse_.clear();
  return response;
}

Response Channel::Receive() {
  while (true) {
    if (std::optional<Response> response = Receive(target_.timeout)) return std::move(*response);
  }
}

}  // namespace efda::client
