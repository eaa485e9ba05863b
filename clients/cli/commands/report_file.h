// The file of efda evaluate --report: the dashboard's page, with this run's documents in it.
#pragma once

#include <chrono>
#include <cstdio>
#include <list>
#include <map>
#include <string>

#include "charts/documents.h"
#include "charts/sample.h"
#include "cli/commands/candidate.h"
#include "cli/commands/test_drift.h"

namespace efda::cli {

class ReportFile {
 public:
  using Clock = std::chrono::steady_clock;

  ReportFile(std::string title, const std::list<Candidate>& candidates);

  // After a candidate has taken a chunk, which it began at `start`.
  void NoteChunk(const Candidate& candidate, const Chunk& chunk, Candidate::Pass pass,
                 Clock::time_point start);

  // Null is for a row that reached no candidate.
  void NoteRefusal(const Candidate* candidate, const std::string& file, const LineError& error);

  // Throws if it cannot.
  void Write(std::FILE* file);

 private:
  // What is known of one candidate, beside its model.
  struct Notes {
    charts::Sample sample;
    std::optional<TestDrift> test_drift;
    double refused = 0;
    google::protobuf::RepeatedPtrField<v1::Refusal> refusals;
  };

  void EndInterval();
  charts::Standing StandingOf(const Candidate& candidate);

  const std::list<Candidate>& candidates_;
  const Clock::time_point start_ = Clock::now();
  charts::Overview overview_;
  double seconds_ = 0;  // At the end of the last interval.
  std::map<const Candidate*, Notes> notes_;
};

}  // namespace efda::cli
