#include "daemon/http/metrics.h"

#include "daemon/http/exposition.h"
#include "daemon/http/kafka_metrics.h"
#include "wire/models.h"

namespace efda::daemon::http {
namespace {

// How long one visit may go on reading models.
constexpr std::chrono::milliseconds kTurn(2);

struct Scores {
  Scores(const Metrics& metrics, bool is_regression) {
    (is_regression ? absolute_error : log_loss) = metrics.Loss();
    if (is_regression) return;
    accuracy = metrics.Accuracy();
    calibration_error = metrics.CalibrationError();
  }

  double accuracy = NAN;
  double log_loss = NAN;
  double calibration_error = NAN;
  double absolute_error = NAN;
};

struct Figures {
  Figures(const std::string& name, const Model& model)
      : summary(wire::Summarise(name, model, /*with_features=*/false)),
        shadow_of(model.policy().shadow_of),
        features(model.schema().features().size()),
        judged(model.monitor().scorecard.judged()),
        overall(model.monitor().scorecard.overall(), model.schema().numeric_label.has_value()),
        recent(model.monitor().scorecard.Recent(), model.schema().numeric_label.has_value()) {
    const std::deque<Alarm>& alarms = model.monitor().drift.latest();
    if (!alarms.empty()) last_alarm = alarms.back().time;
  }

  v1::ModelSummary summary;
  std::string shadow_of;
  std::size_t features;
  std::uint64_t judged;
  Scores overall;
  Scores recent;
  double last_alarm = NAN;
};

struct Stretch {
  std::vector<Figures> figures;
  std::optional<std::string> next;  // The model at which it stopped.
};

// Reads models from the first on, until one is busy or the turn is over.
Stretch ReadFrom(const std::string& first, const Host& host) {
  const Engine::Models& models = host.state.engine().models();
  const auto end = Ration::Clock::now() + kTurn;
  Stretch stretch;
  for (auto entry = models.lower_bound(first); entry != models.end(); ++entry) {
    const auto& [name, model] = *entry;
    if (name != first && (host.lanes.IsHeld(name) || Ration::Clock::now() > end)) {
      stretch.next = name;
      break;
    }
    stretch.figures.emplace_back(name, model);
  }
  return stretch;
}

// In many short visits, so that events are served in between.
std::vector<Figures> Survey(Visits& visits) {
  std::vector<Figures> all;
  for (std::optional<std::string> next = ""; next;) {
    Stretch stretch = visits.Make(*next, [first = *next](const Host& host, const Observer&) {
      return ReadFrom(first, host);
    });
    std::ranges::move(stretch.figures, std::back_inserter(all));
    next = stretch.next;
  }
  return all;
}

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

void AddSizes(const std::vector<Figures>& models, Exposition& out) {
  out.Family("model_info", "A model's kind, and the model that it shadows.");
  for (const Figures& model : models) {
    out.Add(1, {{"model", model.summary.name()},
                {"kind", model.summary.spec().kind()},
                {"shadow_of", model.shadow_of}});
  }

  const auto add = [&](std::string_view name, std::string_view help, auto figure) {
    out.Family(name, help);
    for (const Figures& model : models) out.Add(figure(model), {{"model", model.summary.name()}});
  };
  add("model_learned_events", "Labelled events in the model.",
      [](const Figures& model) { return model.summary.learned(); });
  add("model_classes", "Its classes.",
      [](const Figures& model) { return model.summary.classes(); });
  add("model_features", "Its features.", [](const Figures& model) { return model.features; });
  add("model_memory_bytes", "The size of its statistics and parameters.",
      [](const Figures& model) { return model.summary.memory_bytes(); });
  add("model_remembered_bytes", "The size of the events that it remembers by id.",
      [](const Figures& model) { return model.summary.remembered().bytes(); });
  add("model_pending_events", "Remembered events that have no label yet.",
      [](const Figures& model) { return model.summary.remembered().pending(); });
  add("model_evicted_pending_events_total", "Events that were forgotten before their label came.",
      [](const Figures& model) { return model.summary.remembered().evicted_pending(); });
  add("model_judged_labels_total", "Labels that were set against a served posterior.",
      [](const Figures& model) { return model.judged; });
  add("model_drift_alarms_total", "Its drift alarms.",
      [](const Figures& model) { return model.summary.drift_alarms(); });
  add("model_last_drift_alarm_timestamp_seconds", "The Unix time of its latest drift alarm.",
      [](const Figures& model) { return model.last_alarm; });
}

void AddScores(const std::vector<Figures>& models, Exposition& out) {
  const auto add = [&](std::string_view name, std::string_view help, double Scores::* score) {
    out.Family(name, help);
    for (const Figures& model : models) {
      out.Add(model.overall.*score, {{"model", model.summary.name()}, {"window", "overall"}});
      out.Add(model.recent.*score, {{"model", model.summary.name()}, {"window", "recent"}});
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

std::string MetricsText(Visits& visits) {
  const auto [status, latency] = visits.Make("", [](const Host& host, const Observer& observer) {
    return std::pair(host.status(), observer.activity().latency());
  });
  const std::vector<Figures> models = Survey(visits);

  Exposition out;
  AddHealth(status, out);
  AddCounters(status.counters(), out);
  if (status.has_kafka()) AddKafka(status.kafka(), out);
  AddLatency(latency, out);
  AddSizes(models, out);
  AddScores(models, out);
  return out.Take();
}

}  // namespace efda::daemon::http
