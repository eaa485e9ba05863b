// The service in its user's process. It has no thread, file or socket, so it survives a fork: each
// call does its work on the caller's thread.
#pragma once

#include <utility>

#include <boost/asio/executor_work_guard.hpp>

#include "daemon/core/commands.h"

namespace efda::daemon {

// Safe for any threads, which take turns.
class Embedded {
 public:
  Embedded();
  ~Embedded();

  // A control request with its attachments, and the same of its reply.
  std::vector<std::string> Call(std::vector<std::string_view> frames);

  // As a request to learn one row. Only if that is not learned is there a reply.
  std::optional<v1::Reply> LearnOne(const std::string& model, const Batch& row);

  struct Posterior {
    std::vector<std::string> classes;
    std::vector<float> probabilities;
    std::optional<std::size_t> decision;
  };

  // Nothing if it is refused, or if the model has no classes: a request then says why.
  std::optional<Posterior> PredictOne(const std::string& model, const Batch& row);

  // What the socket of posteriors would send.
  struct Published {
    std::string topic;
    std::string message;
    std::size_t rows = 0;
  };
  void Listen(bool listens) { listens_ = listens; }
  std::vector<Published> TakePublished();

 private:
  bool TendIfDue();

  std::mutex mutex_;
  Service service_{{}};
  Commands commands_{service_};
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> work_;
  Host::Steady::time_point tended_ = Host::Steady::now();
  pid_t process_;

  std::atomic<bool> listens_ = false;
  std::vector<Published> published_;
};

}  // namespace efda::daemon
