// efda_load: makes one measurement, and prints it as JSON. run.py starts the servers and calls it.
#include <malloc.h>

#include <functional>
#include <iostream>
#include <map>

#include <CLI/CLI.hpp>

#include "bench/workload.h"

int main(int argc, char** argv) {
  using namespace efda::bench;

  const std::map<std::string, std::function<Json(const Options&)>> measurements = {
      {"feed", Feed},
      {"acknowledged", Acknowledged},
      {"late-feed", LateOnFeed},
      {"late-acknowledged", LateAcknowledged},
      {"pending", Pending},
      {"round-trip", RoundTrip},
      {"fill-topic", FillTopic},
      {"echo", Echo},
      {"wabbit", Wabbit},
      {"wabbit-round-trip", WabbitRoundTrip}};

  Options options;
  std::string task;
  CLI::App app("One measurement of the benchmark");
  app.add_option("task", task, "A measurement, or csv or wabbit-text to write rows")->required();
  app.add_option("--endpoint", options.endpoint, "efdad's control endpoint, or the peer's port");
  app.add_option("--kind", options.kind);
  app.add_option("--features", options.features);
  app.add_option("--classes", options.classes);
  app.add_option("--block", options.block);
  app.add_option("--seconds", options.seconds);
  app.add_option("--events", options.events);
  app.add_option("--probe", options.probe);
  CLI11_PARSE(app, argc, argv);

  // As docs/client.md advises for large batches.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);

  if (task == "csv") {
    WriteCsv(options);
  } else if (task == "wabbit-text") {
    WriteWabbitText(options);
  } else {
    std::cout << measurements.at(task)(options) << '\n';
  }
}
