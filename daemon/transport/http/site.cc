#include "daemon/transport/http/site.h"

#include <boost/asio/post.hpp>

#include "charts/page.h"
#include "daemon/transport/http/guard.h"

namespace efda::daemon::http {
namespace {

constexpr std::size_t kQueuedRequests = 32;

Response PageResponse() {
  return {.content_type = "text/html; charset=utf-8",
          .body = std::make_shared<const std::string>(charts::Page()),
          .headers = {{"Content-Security-Policy",
                       charts::ContentSecurityPolicy() + "; frame-ancestors 'none'"}}};
}

}  // namespace

Site::Site(Http config, Service& service)
    : config_(std::move(config)),
      service_(service),
      page_(PageResponse()),
      server_(config_.address.value()) {
  service.listeners.on_batch = [this](auto taken) { traffic_.AddBatch(taken); };
}

void Site::Start() {
  server_.Start(
      [this](const Request& request, Respond respond) { Route(request, std::move(respond)); });
}

void Site::Stop() {
  server_.Stop();
  api_.Cancel();
  api_thread_.stop();
  api_thread_.join();
}

void Site::Route(const Request& request, Respond respond) {
  if (std::optional<Response> refusal = Screen(request, config_)) return respond(*refusal);

  const std::string path = request.target.substr(0, request.target.find('?'));
  if (path == "/") return respond(page_);
  if (path == "/healthz") return respond(Health());
  if (waiting_ >= kQueuedRequests)
    return respond(TextResponse(503, "too many requests are waiting"));

  ++waiting_;
  boost::asio::post(api_thread_, [this, target = request.target, respond = std::move(respond)] {
    Response response = api_.Answer(target);
    --waiting_;
    respond(std::move(response));
  });
}

Response Site::Health() const {
  const v1::Status status = service_.Status();
  if (!status.kafka().error().empty()) return TextResponse(503, "Kafka: " + status.kafka().error());

  const std::string& error = status.storage_error();
  return error.empty() ? TextResponse(200, "ok") : TextResponse(503, "cannot store: " + error);
}

}  // namespace efda::daemon::http
