// The floors for a ZeroMQ service: a message of one block's size, sent straight back. An echo has
// one connection. A relay has one each way, as the feed and the posteriors do.
#include <thread>

#include <zmq.hpp>

#include "bench/load/interface.h"

namespace efda::bench {
namespace {

// The server has a context, and so an I/O thread, of its own, as another process would.
class Echo final : public Interface {
 public:
  Echo(const Setup& setup, std::size_t connections)
      : bytes_(setup.block * setup.features * sizeof(float), 'x') {
    while (servers_.size() < connections) {
      servers_.emplace_back(server_context_, zmq::socket_type::dealer).bind("tcp://127.0.0.1:*");
      clients_.emplace_back(client_context_, zmq::socket_type::dealer)
          .connect(servers_.back().get(zmq::sockopt::last_endpoint));
    }
    serving_ = std::jthread([this] {
      for (zmq::message_t frame; servers_.front().recv(frame) && !frame.empty();) {
        servers_.back().send(frame, zmq::send_flags::none);
      }
    });
  }

  ~Echo() override { clients_.front().send(zmq::message_t(), zmq::send_flags::none); }

  void Send(std::size_t blocks) override {
    for (; blocks > 0; --blocks) {
      zmq::message_t frame(bytes_);
      clients_.front().send(frame, zmq::send_flags::none);
      std::ignore = clients_.back().recv(frame);
    }
  }

 private:
  std::string bytes_;
  zmq::context_t server_context_;
  zmq::context_t client_context_;
  std::vector<zmq::socket_t> servers_;
  std::vector<zmq::socket_t> clients_;
  std::jthread serving_;
};

}  // namespace

std::unique_ptr<Interface> OpenEcho(const Setup& setup) { return std::make_unique<Echo>(setup, 1); }

std::unique_ptr<Interface> OpenRelay(const Setup& setup) {
  return std::make_unique<Echo>(setup, 2);
}

}  // namespace efda::bench
