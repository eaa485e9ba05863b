#include "daemon/http/site.h"

#include <boost/asio/post.hpp>

#include "charts/page.h"
#include "daemon/http/guard.h"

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

Site::Site(Http config, Host host)
    : config_(std::move(config)),
      host_(std::move(host)),
      page_(PageResponse()),
      server_(config_.address.value()),
      observer_(host_.state.engine()),
      visits_(host_, observer_),
      desk_(visits_),
      for_loop_{std::bind_front(host_.post, "")},
      for_desk_{[this](auto task) { boost::asio::post(desk_thread_, std::move(task)); }} {
  server_.Start(
      [this](const Request& request, Respond respond) { Route(request, std::move(respond)); });
}

Site::~Site() {
  server_.Stop();
  visits_.Cancel();
}

void Site::Queue::Add(std::function<Response()> answer, Respond respond) {
  if (length >= kQueuedRequests) return respond(TextResponse(503, "too many requests are waiting"));
  ++length;
  post([this, answer = std::move(answer), respond = std::move(respond)] {
    Response response = answer();
    --length;
    respond(std::move(response));
  });
}

void Site::Route(const Request& request, Respond respond) {
  if (std::optional<Response> refusal = Screen(request, config_)) return respond(*refusal);

  const std::string path = request.target.substr(0, request.target.find('?'));
  if (path == "/") return respond(page_);
  if (path == "/healthz") return for_loop_.Add([this] { return Health(); }, std::move(respond));
  for_desk_.Add([this, target = request.target] { return desk_.Answer(target); },
                std::move(respond));
}

Response Site::Health() const {
  const v1::Status status = host_.status();
  if (!status.kafka().error().empty()) return TextResponse(503, "Kafka: " + status.kafka().error());

  const std::string& error = status.storage_error();
  return error.empty() ? TextResponse(200, "ok") : TextResponse(503, "cannot store: " + error);
}

}  // namespace efda::daemon::http
