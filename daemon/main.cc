// efdad: reads its options, and runs the daemon in the foreground.
#include <malloc.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <thread>

#include <oneapi/tbb/global_control.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <CLI/CLI.hpp>

#include "base/limits.h"
#include "base/text.h"
#include "daemon/daemon.h"
#include "daemon/machine.h"
#include "net/state_dir.h"
#include "usage/parsing.h"
#include "wire/parse.h"

namespace efda::daemon {
namespace {

struct Arguments {
  std::optional<std::string> config;
  std::optional<std::string> state_dir;
  std::optional<std::string> feed;
  std::optional<std::string> posteriors;
  std::optional<std::string> control;
  std::optional<std::string> memory;
  std::optional<std::int64_t> threads;
  std::optional<std::string> log_level;
  std::vector<std::string> upstreams;
  std::optional<std::string> http;
  std::optional<std::string> http_token_file;
  std::optional<std::string> http_write_token_file;
  std::optional<std::string> http_certificate_file;
  std::optional<std::string> http_key_file;
  bool http_cleartext = false;
  std::vector<std::string> http_hosts;
};

void Describe(CLI::App& app, Arguments& arguments) {
  app.footer(
      "Endpoints:\n"
      "An ENDPOINT is ipc://PATH or tcp://HOST:PORT; by default, an ipc socket in the\n"
      "state directory. Any host but loopback needs keys, in the configuration file.\n\n"
      "Stopping:\n"
      "It runs in the foreground. On SIGTERM or SIGINT it stores its state, and exits\n"
      "with status 0.\n\n"
      "Examples:\n"
      "  efdad\n"
      "  efdad --feed tcp://127.0.0.1:5555 --control tcp://127.0.0.1:5557\n"
      "  efdad --config /etc/efda/efdad.toml\n\n"
      "See also:\n"
      "efda(1), and daemon.md and security.md in share/doc/efda.");
  app.add_option("--state-dir", arguments.state_dir,
                 "Where models are kept [$EFDA_STATE_DIR, or $XDG_STATE_HOME/efda]")
      ->type_name("DIR");
  app.add_option("--config", arguments.config, "A TOML file; options override it")
      ->type_name("FILE");
  app.add_option("--feed", arguments.feed, "Where to bind the feed")->type_name("ENDPOINT");
  app.add_option("--feed-connect", arguments.upstreams, "A publisher to connect to; repeatable")
      ->type_name("ENDPOINT");
  app.add_option("--posteriors", arguments.posteriors, "Where to publish posteriors")
      ->type_name("ENDPOINT");
  app.add_option("--control", arguments.control, "Where to answer requests")->type_name("ENDPOINT");
  app.add_option("--http", arguments.http, "Serve predictions, a dashboard and metrics there")
      ->type_name("HOST:PORT");
  app.add_option("--http-token-file", arguments.http_token_file,
                 "Holds the token that HTTP then asks for; needed beyond loopback")
      ->type_name("FILE");
  app.add_option("--http-write-token-file", arguments.http_write_token_file,
                 "Holds the token with which HTTP may send events and labels")
      ->type_name("FILE");
  app.add_option("--http-certificate-file", arguments.http_certificate_file,
                 "Serve HTTPS, with this PEM certificate chain")
      ->type_name("FILE");
  app.add_option("--http-key-file", arguments.http_key_file, "That certificate's private key")
      ->type_name("FILE");
  app.add_flag("--http-cleartext", arguments.http_cleartext,
               "Allow writing without TLS beyond loopback");
  app.add_option("--http-host", arguments.http_hosts, "A name that HTTP answers to; repeatable")
      ->type_name("NAME");
  app.add_option("--memory", arguments.memory,
                 "The most memory to use, such as 2GiB [by the cgroup, or half the machine's]")
      ->type_name("SIZE");
  app.add_option("--threads", arguments.threads, "The cores to plan for [by the CPU quota]")
      ->type_name("N");
  app.add_option("--log-level", arguments.log_level, "debug, info, warning or error [info]")
      ->type_name("LEVEL");
}

void ConfigureHttp(const Arguments& arguments, Http& http) {
  if (arguments.http) http.address = HttpAddress(*arguments.http);
  if (arguments.http_token_file) http.token = ReadToken(*arguments.http_token_file);
  if (arguments.http_write_token_file)
    http.write_token = ReadToken(*arguments.http_write_token_file);
  if (arguments.http_certificate_file) http.certificate = *arguments.http_certificate_file;
  if (arguments.http_key_file) http.key = *arguments.http_key_file;
  http.cleartext |= arguments.http_cleartext;
  for (const std::string& host : arguments.http_hosts) http.hosts.push_back(host);
}

Config Configure(const Arguments& arguments) {
  Config config = arguments.config ? ReadConfig(*arguments.config) : Config();
  if (arguments.state_dir) config.state_dir = *arguments.state_dir;
  if (config.state_dir.empty()) config.state_dir = net::DefaultStateDir();
  if (arguments.feed) config.feed.emplace(*arguments.feed);
  if (arguments.posteriors) config.posteriors.emplace(*arguments.posteriors);
  if (arguments.control) config.control.emplace(*arguments.control);
  for (const std::string& text : arguments.upstreams) {
    config.upstreams.push_back({net::Endpoint(text)});
  }
  ConfigureHttp(arguments, config.http);
  if (arguments.log_level) config.log_level = LogLevel(*arguments.log_level);

  config.memory_bytes = arguments.memory ? MemoryBytes(*arguments.memory)
                                         : config.memory_bytes.value_or(DefaultMemoryBytes());
  config.threads =
      arguments.threads ? Threads(*arguments.threads) : config.threads.value_or(DefaultThreads());
  CheckConfig(config);
  return config;
}

void PrepareProcess() {
  umask(0077);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // A file that cannot grow is a storage error, not the end.

  // Each connection takes a descriptor.
  if (rlimit descriptors{}; getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
    descriptors.rlim_cur = descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &descriptors);
  }

  // Otherwise each large message is mapped, faulted in and unmapped.
  mallopt(M_MMAP_THRESHOLD, 32 * limits::kMebibyte);
  mallopt(M_TRIM_THRESHOLD, 64 * limits::kMebibyte);

  efda::wire::SilenceProtobuf();
  spdlog::set_default_logger(spdlog::stderr_color_mt("efdad"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%e%z %^%l%$ %v");
}

}  // namespace
}  // namespace efda::daemon

int main(int argc, char** argv) {
  using namespace efda::daemon;

  CLI::App app("The efda daemon: learns from a feed of events, and publishes their posteriors.",
               "efdad");
  Arguments arguments;
  Describe(app, arguments);
  if (const std::optional<int> status = efda::usage::Parse(app, argc, argv)) return *status;

  PrepareProcess();
  try {
    const Config config = Configure(arguments);
    spdlog::set_level(spdlog::level::from_str(config.log_level));

    // Work moves between threads, and each arena would keep the most that it has ever held.
    mallopt(M_ARENA_MAX, static_cast<int>(std::max<std::size_t>(*config.threads / 2, 1)));
    const tbb::global_control cores(tbb::global_control::max_allowed_parallelism, *config.threads);
    Daemon(config).Run();
  } catch (const std::exception& error) {
    spdlog::error("{}", efda::Printable(error.what()));
    return 1;
  }
  return 0;
}
