// efda_load: the benchmark's C++ client. load.py starts it with a Setup as JSON, and gives it
// orders on standard input. Each is a line of JSON, and so is each reply.
#include <malloc.h>

#include <algorithm>
#include <iostream>
#include <map>

#include <nlohmann/json.hpp>

#include "bench/load/timing.h"

namespace efda::bench {

NLOHMANN_JSON_SERIALIZE_ENUM(Operation, {{Operation::kLearn, "learn"},
                                         {Operation::kPredict, "predict"},
                                         {Operation::kBoth, "both"},
                                         {Operation::kIds, "ids"},
                                         {Operation::kPending, "pending"},
                                         {Operation::kLate, "late"},
                                         {Operation::kExplain, "explain"},
                                         {Operation::kMerge, "merge"},
                                         {Operation::kRestart, "restart"}})

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Setup, operation, models, block, features, classes,
                                                endpoint, token, connections, values, labels,
                                                backup, shard)

namespace {

using Json = nlohmann::json;

std::unique_ptr<Interface> Open(const std::string& name, const Setup& setup) {
  const std::map<std::string, decltype(&OpenFeed)> openers = {
      {"feed", OpenFeed},        {"acknowledged", OpenAcknowledged},
      {"engine", OpenEngine},    {"topic", OpenTopic},
      {"vw-daemon", OpenWabbit}, {"echo", OpenEcho},
      {"relay", OpenRelay},      {"status", OpenStatus},
      {"http", OpenHttp}};
  return openers.at(name)(setup);
}

Json Percentiles(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  return {{"p50", seconds.at(seconds.size() / 2)}, {"p99", seconds.at(seconds.size() * 99 / 100)}};
}

Json Obey(const Json& order, Interface& interface, Timing& timing) {
  const std::string verb = order.at("do");
  if (verb == "flood") {
    const auto [events, seconds] = timing.Flood(order.at("events"), order.at("seconds"));
    return {{"events", events}, {"seconds", seconds}};
  }
  if (verb == "turns") return Percentiles(timing.TakeTurns(order.at("seconds"), order.at("pause")));
  if (verb == "pace") return Percentiles(timing.Pace(order.at("seconds"), order.at("rate")));

  const std::span<const float> likelihoods = interface.likelihoods();
  return std::vector(likelihoods.begin(), likelihoods.end());
}

void Serve(const std::string& name, const Setup& setup) {
  const std::unique_ptr<Interface> interface = Open(name, setup);
  Timing timing(setup, *interface);

  std::cout << "{}\n";  // It is ready. To read an order flushes this.
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << Obey(Json::parse(line), *interface, timing) << '\n';
  }
  interface->Flush();
}

}  // namespace
}  // namespace efda::bench

int main(int argc, char** argv) {
  // As clients/cpp/README.md advises for large batches.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);

  try {
    if (argc != 3) throw std::runtime_error("usage: efda_load INTERFACE SETUP");
    efda::bench::Serve(argv[1], nlohmann::json::parse(argv[2]));
  } catch (const std::exception& error) {
    std::cout << nlohmann::json{{"error", error.what()}} << '\n';
    return 1;
  }
}
