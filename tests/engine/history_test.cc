// Any history of events, labels, corrections, retractions, merges and restarts leaves the model
// that one pass over the surviving rows gives. That pass knows nothing of ids or of forgetting: it
// gets each row's decayed weight.
#include <cmath>
#include <deque>
#include <random>

#include <fmt/core.h>

#include "testing/model_checks.h"
#include "testing/stored_model.h"

namespace efda::test {
namespace {

constexpr std::size_t kFeatures = 4;
constexpr double kHalfLife = 150;
constexpr Time kPresent = std::chrono::seconds(1'700'001'000);

enum class Ageing : std::uint8_t { kNone, kByTime, kByEvents };

struct Row {
  std::string id;
  std::vector<double> values;
  std::string colour;
  std::string label;
  double weight = 1;
  double time = 0;
  double position = 0;
};

Batch BatchOfRows(const std::vector<Row>& rows) {
  std::vector<std::vector<double>> values;
  values.reserve(rows.size());
  for (const Row& row : rows) values.push_back(row.values);

  Batch batch = BatchOf(values);
  batch.categories.push_back({.name = "colour"});
  for (const Row& row : rows) {
    batch.categories[0].Add(row.colour);
    batch.labels.Add(row.label);
    batch.ids.Add(row.id);
    batch.weights.push_back(row.weight);
    batch.times.push_back(row.time);
  }
  return batch;
}

// One model, and what it should know.
class Site {
 public:
  Site(const Spec& spec, bool has_gaps, std::uint64_t seed)
      : model(spec), has_gaps_(has_gaps), random_(seed) {}

  Row Draw() {
    const std::size_t k = Below(3);
    Row row{.colour = std::array{"red", "green", "blue", ""}[(k + Below(3)) % 4],
            .label = fmt::format("c{}", k),
            .weight = Below(4) == 0 ? 2.5 : 1,
            .time = 1.7e9 + static_cast<double>(Below(900))};
    const double shared = normal_(random_);
    for (std::size_t j = 0; j < kFeatures; ++j) {
      const double value = shared + normal_(random_) + (j == k ? 1.5 : 0);
      row.values.push_back(has_gaps_ && j > 0 && Below(5) == 0 ? NAN
                           : j == 3                            ? std::exp(value / 2)
                                                               : value);
    }
    return row;
  }

  void Step() {
    switch (Below(10)) {
      case 0:
        return Restart();
      case 1:
        return Retract();
      case 2:
        return SendOutlierAndRetractIt();
      case 3:
        return SendLabelFirst();
      case 4:
      case 5:
      case 6:
        return Relabel();
      default:
        return SendEvents();
    }
  }

  Model model;
  std::vector<Row> rows;

 private:
  std::size_t Below(std::size_t count) { return random_() % count; }

  void Apply(const Batch& batch) {
    const Applied applied = model.Apply(batch, kPresent, [](const Scored&) {});
    for (const Refusal& refusal : applied.refusals) ADD_FAILURE() << refusal.message;
    EXPECT_TRUE(applied.exact);
  }

  Row Named(Row row) {
    row.id = fmt::format("e{}", ++ids_);
    return row;
  }

  void Send(std::vector<Row> added) {
    for (Row& row : added) row.position = ++position_;
    Apply(BatchOfRows(added));
    rows.insert(rows.end(), added.begin(), added.end());
  }

  void SendEvents() {
    std::vector<Row> added;
    for (std::size_t count = 1 + Below(30); count > 0; --count) {
      Row& row = added.emplace_back(Below(4) == 0 ? Draw() : Named(Draw()));
      if (!row.id.empty() && Below(2) == 0) row.label.clear();
    }
    Send(added);
  }

  void SendLabelFirst() {
    Row row = Named(Draw());
    Apply(LabelsOf({row.id}, {row.label}));
    if (Below(2) == 0) Restart();

    const std::string label = std::exchange(row.label, "");
    Send({row});
    if (model.log().Has(row.id)) rows.back().label = label;
  }

  Row* AnyRemembered() {
    Row* row = rows.empty()
                   ? nullptr
                   : &rows[rows.size() - 1 - Below(std::min<std::size_t>(rows.size(), 150))];
    return row != nullptr && model.log().Has(row->id) ? row : nullptr;
  }

  // Now and then under a misspelt class, which a later correction may empty.
  void Relabel() {
    std::vector<std::string> ids;
    std::vector<std::string> labels;
    for (std::size_t count = Below(20); count > 0; --count) {
      Row* row = AnyRemembered();
      if (row == nullptr) continue;
      row->label = Below(40) == 0 ? fmt::format("typo{}", Below(2)) : fmt::format("c{}", Below(3));
      ids.push_back(row->id);
      labels.push_back(row->label);
    }
    if (!ids.empty()) Apply(LabelsOf(ids, labels));
  }

  void Retract(const std::string& id) {
    Apply(RetractionOf({id}));
    std::erase_if(rows, [&id](const Row& row) { return row.id == id; });
  }

  void Retract() {
    if (const Row* row = AnyRemembered()) Retract(std::string(row->id));
  }

  void SendOutlierAndRetractIt() {
    Row row = Named(Draw());
    row.values[Below(kFeatures)] = std::pow(10, Below(13)) * (Below(2) == 0 ? 1 : -1);
    Send({row});
    if (model.log().Has(row.id)) return Retract(row.id);
    ADD_FAILURE() << "the memory has no room for a labelled event";
  }

  void Restart() { disk_.Restart(model); }

  bool has_gaps_;
  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
  Disk disk_;
  std::size_t ids_ = 0;
  double position_ = 0;
};

// Each row's log posterior, by class.
std::map<std::pair<std::size_t, std::string>, double> LogPosteriors(Model& model,
                                                                    const Batch& batch) {
  std::map<std::pair<std::size_t, std::string>, double> logs;
  const auto collect = [&logs](const Scored& scored) {
    for (std::size_t i = 0; i < scored.rows.size(); ++i) {
      for (std::size_t k = 0; k < scored.classes.size(); ++k) {
        logs[{scored.rows[i], scored.classes[k]}] = scored.extras[0].values[i][k];
      }
    }
  };
  model.Predict(batch, collect, {.settings = {{"outputs", "log_posteriors"}}});
  return logs;
}

class History : public testing::TestWithParam<std::tuple<const char*, Ageing, bool>> {
 protected:
  [[nodiscard]] Spec SpecWith(std::uint64_t seed) const {
    Spec spec{.kind = kind_};
    if (ageing_ != Ageing::kNone) {
      spec.settings["half_life"] =
          fmt::format("{}{}", kHalfLife, ageing_ == Ageing::kByTime ? "s" : "");
    }
    if (seed % 2 == 0) spec.settings["memory_events"] = "220";
    return spec;
  }

  [[nodiscard]] Model OnePass(std::vector<Row> rows) const {
    std::erase_if(rows, [](const Row& row) { return row.label.empty(); });
    const auto moment = ageing_ == Ageing::kByTime ? &Row::time : &Row::position;
    const double latest = std::ranges::max(rows, {}, moment).*moment;
    for (Row& row : rows) {
      if (ageing_ != Ageing::kNone) row.weight *= std::exp2((row.*moment - latest) / kHalfLife);
    }

    Batch batch = BatchOfRows(rows);
    batch.ids.Clear();
    batch.times.clear();
    return Trained({.kind = kind_}, batch);
  }

  void ExpectOnePass(Site& site, const std::vector<Row>& rows) const {
    Model expected = OnePass(rows);
    EXPECT_EQ(site.model.classifier().learned(), expected.classifier().learned());

    std::vector<Row> queries(20);
    for (Row& row : queries) row = site.Draw();
    const auto logs = LogPosteriors(site.model, BatchOfRows(queries));
    const auto expected_logs = LogPosteriors(expected, BatchOfRows(queries));
    ASSERT_EQ(logs.size(), expected_logs.size());
    for (const auto& [place, log] : expected_logs) {
      ASSERT_NEAR(logs.at(place), log, 1e-9 * (1 - log)) << place.second;
    }
  }

  const char* kind_ = std::get<0>(GetParam());
  const Ageing ageing_ = std::get<1>(GetParam());
  const bool has_gaps_ = std::get<2>(GetParam());
};
INSTANTIATE_TEST_SUITE_P(, History,
                         testing::Combine(testing::ValuesIn(kOrderFreeKinds),
                                          testing::Values(Ageing::kNone, Ageing::kByTime,
                                                          Ageing::kByEvents),
                                          testing::Bool()));

TEST_P(History, EqualsOnePassOverTheSurvivingRows) {
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    SCOPED_TRACE(seed);
    Site site(SpecWith(seed), has_gaps_, seed);
    for (int step = 1; step <= 90; ++step) {
      site.Step();
      if (step % 30 == 0) ExpectOnePass(site, site.rows);
    }
  }
}

// Counts of events in different streams have no common scale.
class SharedHistory : public History {};
INSTANTIATE_TEST_SUITE_P(, SharedHistory,
                         testing::Combine(testing::ValuesIn(kOrderFreeKinds),
                                          testing::Values(Ageing::kNone, Ageing::kByTime),
                                          testing::Bool()));

// Exports go from site to site at random, so a shard arrives by many routes and in many versions.
TEST_P(SharedHistory, EqualsOnePassOverAllSites) {
  for (std::uint64_t seed = 1; seed <= 2; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    std::deque<Site> sites;
    std::vector<ModelState> exports;
    for (std::uint64_t i = 0; i < 3; ++i)
      sites.emplace_back(SpecWith(seed), has_gaps_, 10 * seed + i);

    for (int step = 0; step < 150; ++step) {
      Site& site = sites[random() % sites.size()];
      site.Step();
      if (random() % 8 == 0) exports.push_back(site.model.Save(Model::Extent::kWithoutLog));
      if (random() % 8 == 0 && !exports.empty())
        site.model.Merge(Model(exports[random() % exports.size()]));
    }

    std::vector<Row> rows;
    for (const Site& site : sites) {
      EXPECT_TRUE(sites[0].model.Merge(Exported(site.model)).exact);
      rows.insert(rows.end(), site.rows.begin(), site.rows.end());
    }
    ExpectOnePass(sites[0], rows);
  }
}

}  // namespace
}  // namespace efda::test
