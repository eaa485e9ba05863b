#include "daemon/transport/http/metrics.h"

#include "daemon/transport/http/exposition.h"
#include "daemon/transport/http/kafka_metrics.h"

namespace efda::daemon::http {
namespace {

void AddHealth(const v1::Status& status, Exposition& out) {
  out.Family("build_info", "The release, and the vector instructions in use.")
      .Add(1, {{"version", status.version()}, {"kernels", status.kernels()}});
  out.Family("uptime_seconds", "Time since the daemon started.").Add(status.uptime_seconds());
  out.Family("storage_up", "1 while the daemon can store, else 0.")
      .Add(status.storage_error().empty() ? 1 : 0);
  out.Family("feed_age_seconds", "Time since the last message on the feed.");
  if (status.has_feed_age_seconds()) out.Add(status.feed_age_seconds());

  out.Family("upstream_connected", "1 while an upstream publisher is connected, else 0.");
  for (const v1::Status::Upstream& upstream : status.upstreams()) {
    out.Add(upstream.connected() ? 1 : 0, {{"endpoint", upstream.endpoint()}});
  }
}

void AddCounters(const v1::Counters& counters, Exposition& out) {
  out.Family("events_received_total", "Rows of the feed and of learn requests.")
      .Add(counters.received());

  out.Family("events_total", "Rows that were received and not refused, by what became of them.");
  for (const auto& [outcome, count] : {std::pair("learned", counters.learned()),
                                       {"scored", counters.scored()},
                                       {"corrected", counters.corrected()},
                                       {"retracted", counters.retracted()},
                                       {"waiting", counters.waiting()},
                                       {"duplicate", counters.duplicates()},
                                       {"shed", counters.shed()}}) {
    out.Add(count, {{"outcome", outcome}});
  }

  out.Family("events_refused_total", "Rows that were refused, by cause.");
  for (const std::string_view cause : std::span(kCauseNames).subspan(1)) {
    const auto entry = counters.refused().find(std::string(cause));
    out.Add(entry == counters.refused().end() ? 0 : entry->second, {{"cause", cause}});
  }

  out.Family("events_missed_total", "Rows that a publisher numbered, and that never came.")
      .Add(counters.missed());
  out.Family("unreadable_messages_total", "Messages whose rows are unknown.")
      .Add(counters.unreadable_messages());
  out.Family("dropped_replies_total", "Replies to clients that had gone or did not read.")
      .Add(counters.dropped_replies());
  out.Family("denied_connections_total", "Connections that were refused for their key.")
      .Add(counters.denied_connections());
  out.Family("dropped_connections_total",
             "Connections that were closed for want of memory or descriptors.")
      .Add(counters.dropped_connections());
}

void AddResources(const v1::Status::Resources& resources, Exposition& out) {
  out.Family("memory_budget_bytes", "The most memory that the daemon may use.")
      .Add(resources.memory_budget_bytes());
  out.Family("resident_bytes", "The memory that it uses.").Add(resources.resident_bytes());
  out.Family("models", "Its models.").Add(resources.models());
  out.Family("loaded_models", "Those that are in memory.").Add(resources.loaded_models());
  out.Family("remembered_bytes", "The size of the events that all models remember by id.")
      .Add(resources.log_bytes());
  out.Family("pending_events", "All models' events that have no label yet.")
      .Add(resources.pending());
  out.Family("evicted_pending_events",
             "All models' events that were forgotten before their label came.")
      .Add(resources.evicted_pending());
}

void AddLatency(const charts::Histogram& histogram, Exposition& out) {
  out.Family("batch_duration_seconds", "Time for one model to score, publish and learn a batch.",
             "histogram");
  const auto& bounds = charts::Histogram::kBounds;
  std::uint64_t count = 0;
  for (std::size_t bucket = 0; bucket < histogram.counts.size(); ++bucket) {
    count += histogram.counts[bucket];
    const std::string bound = bucket < bounds.size() ? fmt::to_string(bounds[bucket]) : "+Inf";
    out.Add(count, {{"le", bound}}, "_bucket");
  }
  out.Add(histogram.total_seconds, {}, "_sum");
  out.Add(count, {}, "_count");
}

void AddSizes(const std::vector<SharedView>& models, Exposition& out) {
  out.Family("model_info", "A model's kind, and the model that it shadows.");
  for (const SharedView& model : models) {
    out.Add(1, {{"model", model->summary().name()},
                {"kind", model->summary().spec().kind()},
                {"shadow_of", model->shadow_of()}});
  }

  const auto add = [&](std::string_view name, std::string_view help, auto figure) {
    out.Family(name, help);
    for (const SharedView& model : models)
      out.Add(figure(model), {{"model", model->summary().name()}});
  };
  add("model_learned_events", "Labelled events in the model.",
      [](const SharedView& model) { return model->summary().learned(); });
  add("model_classes", "Its classes.",
      [](const SharedView& model) { return model->summary().classes(); });
  add("model_features", "Its features.", [](const SharedView& model) { return model->features(); });
  add("model_memory_bytes", "The memory that it takes while it is loaded.",
      [](const SharedView& model) { return model->summary().memory_bytes(); });
  add("model_remembered_bytes", "The size of the events that it remembers by id.",
      [](const SharedView& model) { return model->summary().remembered().bytes(); });
  add("model_pending_events", "Remembered events that have no label yet.",
      [](const SharedView& model) { return model->summary().remembered().pending(); });
  add("model_evicted_pending_events_total", "Events that were forgotten before their label came.",
      [](const SharedView& model) { return model->summary().remembered().evicted_pending(); });
  add("model_judged_labels_total", "Labels that were set against a served posterior.",
      [](const SharedView& model) { return model->judged(); });
  add("model_drift_alarms_total", "Its drift alarms.",
      [](const SharedView& model) { return model->summary().drift_alarms(); });
  add("model_last_drift_alarm_timestamp_seconds", "The Unix time of its latest drift alarm.",
      [](const SharedView& model) { return model->last_alarm_unix_seconds(); });
}

void AddScores(const std::vector<SharedView>& models, Exposition& out) {
  using Scores = v1::ModelView::Scores;
  const auto add = [&](std::string_view name, std::string_view help,
                       double (Scores::*score)() const) {
    out.Family(name, help);
    for (const SharedView& model : models) {
      out.Add((model->overall().*score)(),
              {{"model", model->summary().name()}, {"window", "overall"}});
      out.Add((model->recent().*score)(),
              {{"model", model->summary().name()}, {"window", "recent"}});
    }
  };
  add("model_accuracy_ratio", "The share of right decisions.", &Scores::accuracy);
  add("model_log_loss", "The mean log loss, in nats.", &Scores::log_loss);
  add("model_calibration_error_ratio", "The expected calibration error.",
      &Scores::calibration_error);
  add("model_absolute_error", "The mean absolute error of a numeric label.",
      &Scores::absolute_error);
}

}  // namespace

std::string MetricsText(const Service& service, const charts::Histogram& latency) {
  const v1::Status status = service.Status();
  const std::vector<SharedView> models = service.registry.List("", "", Registry::kPage);

  Exposition out;
  AddHealth(status, out);
  AddCounters(status.counters(), out);
  if (status.has_kafka()) AddKafka(status.kafka(), out);
  AddResources(status.resources(), out);
  AddLatency(latency, out);
  AddSizes(models, out);
  AddScores(models, out);
  return out.Take();
}

}  // namespace efda::daemon::http
