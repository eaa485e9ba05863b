#include "daemon/transport/http/site.h"

#include <boost/asio/post.hpp>

#include "charts/page.h"
#include "daemon/transport/http/event_api.h"
#include "daemon/transport/http/guard.h"

namespace efda::daemon::http {
namespace {

constexpr std::size_t kQueuedRequests = 32;

constexpr const char* kOpenApi =
#include "openapi.inc"
    ;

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
      server_(service.io(), config_, service.budget.bytes(),
              {std::bind_front(&Site::Admit, this), std::bind_front(&Site::Route, this)}) {
  service.listeners.on_batch = [this](auto taken) { traffic_.AddBatch(taken); };
}

void Site::EverySecond() {
  server_.Tend();
  traffic_.EndInterval(service_.Status());
}

void Site::Stop() {
  api_.Cancel();
  api_thread_.stop();
  api_thread_.join();
}

std::optional<Response> Site::Admit(const Request& request) const {
  const std::optional<EventRoute> route = EventRoute::Of(request.path());
  const bool is_allowed = request.method == (route ? "POST" : "GET");
  const bool writes = is_allowed && route && route->writes();
  if (std::optional<Response> refusal = Screen(request, writes, config_)) return refusal;

  if (!route && request.path().starts_with("/v1/")) {
    return ErrorResponse(
        request,
        {Cause::kNotFound, "no such path; there are /v1/models/NAME/events, predict and retract"});
  }
  if (is_allowed) return std::nullopt;

  const char* methods = route ? "POST" : "GET, HEAD";
  Response response =
      ErrorResponse(request, 405, {Cause::kInvalid, "this path takes only {}", methods});
  response.headers["Allow"] = methods;
  return response;
}

void Site::Route(const Request& request, Respond respond) {
  const std::string_view path = request.path();
  if (const auto route = EventRoute::Of(path))
    return AnswerEvents(service_, *route, request, std::move(respond));
  if (path == "/") return respond(page_);
  if (path == "/healthz") return respond(Health());
  if (path == "/openapi.json") return respond(JsonResponse(200, kOpenApi));
  if (waiting_ >= kQueuedRequests) {
    return respond(ErrorResponse(request, {Cause::kUnavailable, "too many requests are waiting"}));
  }

  ++waiting_;
  boost::asio::post(api_thread_, [this, &request, respond = std::move(respond)] {
    Response response = api_.Answer(request);
    --waiting_;
    respond(std::move(response));
  });
}

Response Site::Health() const {
  const v1::Status status = service_.Status();
  if (!status.kafka().error().empty()) return TextResponse(503, "Kafka: " + status.kafka().error());
  if (!status.source_error().empty()) return TextResponse(503, status.source_error());

  const std::string& error = status.storage_error();
  return error.empty() ? TextResponse(200, "ok") : TextResponse(503, "cannot store: " + error);
}

}  // namespace efda::daemon::http
