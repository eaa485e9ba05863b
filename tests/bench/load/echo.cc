// The floor for any ZeroMQ service: a message of one block's size, sent straight back.
#include <thread>

#include <zmq.hpp>

#include "bench/load/interface.h"

namespace efda::bench {
namespace {

// The server has a context, and so an I/O thread, of its own, as another process would.
class Echo final : public Interface {
 public:
  explicit Echo(const Setup& setup) : bytes_(setup.block * setup.features * sizeof(float), 'x') {
    server_.bind("tcp://127.0.0.1:*");
    client_.connect(server_.get(zmq::sockopt::last_endpoint));
    serving_ = std::jthread([this] {
      for (zmq::message_t frame; server_.recv(frame) && !frame.empty();) {
        server_.send(frame, zmq::send_flags::none);
      }
    });
  }

  ~Echo() override { client_.send(zmq::message_t(), zmq::send_flags::none); }

  void Send(std::size_t blocks) override {
    for (; blocks > 0; --blocks) {
      zmq::message_t frame(bytes_);
      client_.send(frame, zmq::send_flags::none);
      std::ignore = client_.recv(frame);
    }
  }

 private:
  std::string bytes_;
  zmq::context_t server_context_;
  zmq::context_t client_context_;
  zmq::socket_t server_{server_context_, zmq::socket_type::dealer};
  zmq::socket_t client_{client_context_, zmq::socket_type::dealer};
  std::jthread serving_;
};

}  // namespace

std::unique_ptr<Interface> OpenEcho(const Setup& setup) { return std::make_unique<Echo>(setup); }

}  // namespace efda::bench
