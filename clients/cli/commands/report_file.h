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

namespace efda::cli {

class ReportFile {
 public:
  using Clock = std::chrono::steady_clock;

  ReportFile(std::string title, const std::list<Candidate>& candidates);

  // After a candidate has taken a chunk, which it began at `start`.
  void NoteChunk(const Candidate& candidate, const Chunk& chunk, Candidate::Pass pass,
                 Clock::time_point start);
  void NoteRefusal(const std::string& file, const LineError& error);

  // Throws if it cannot.
  void Write(std::FILE* file);

 private:
  void EndInterval();

  const std::list<Candidate>& candidates_;
  const Clock::time_point start_ = Clock::now();
  charts::Overview overview_;
  std::map<const Candidate*, charts::Sample> samples_;
};

}  // namespace efda::cli
