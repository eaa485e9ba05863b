// Goes through Posteriors messages row by row, with their names escaped for one way of printing.
#pragma once

#include <absl/functional/function_ref.h>

#include "output/posterior_row.h"

namespace efda {

class PosteriorRows {
 public:
  using Escape = std::string (*)(std::string_view);

  explicit PosteriorRows(Escape escape) : escape_(escape) {}

  // Throws if the message's parts do not fit together.
  void ForEach(const v1::Posteriors& posteriors,
               absl::FunctionRef<void(const PosteriorRow&)> visit);

 private:
  using Texts = google::protobuf::RepeatedPtrField<std::string>;

  // They seldom change, so they are escaped once.
  struct Names {
    Texts given;
    std::vector<std::string> printed;
  };
  void Update(Names& names, const Texts& given) const;

  Escape escape_;
  Names classes_;
  Names features_;
};

}  // namespace efda
