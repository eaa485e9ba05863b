#include "numeric/linear_form.h"

#include <cmath>
#include <functional>

#include "numeric/kernels.h"

namespace efda {

LinearForm::LinearForm(std::vector<double> centre, std::vector<double> scale, Matrix weights,
                       std::vector<double> biases)
    : centre_(std::move(centre)),
      scale_(std::move(scale)),
      weights_(std::move(weights)),
      biases_(std::move(biases)),
      single_weights_(kernels::Arrange(weights_)) {
  for (std::size_t k = 0; k < weights_.rows(); ++k) {
    const double norm = std::sqrt(kernels::Dot(weights_[k], weights_[k]));
    largest_norm_ = std::isnan(norm) ? HUGE_VAL : std::max(largest_norm_, norm);
  }
}

Matrix Standardise(ConstView rows, std::span<const double> centre, std::span<const double> scale) {
  Matrix standard(rows.rows, centre.size());
  for (std::size_t row = 0; row < rows.rows; ++row) {
    const std::span<const double> values = rows[row];
    const std::span<double> result = standard[row];
    for (std::size_t j = 0; j < centre.size(); ++j) {
      const double z = (values[j] - centre[j]) * scale[j];
      result[j] = std::isnan(z) ? 0 : z;
    }
  }
  return standard;
}

void LinearForm::AddScores(ConstView standard, View<double> scores) const {
  kernels::AddProduct(standard, weights_, scores);
  for (std::size_t row = 0; row < scores.rows; ++row) kernels::AddScaled(1, biases_, scores[row]);
}

Indices LinearForm::SinglePosteriors(ConstView rows, std::span<const double> log_priors,
                                     View<float> probabilities) const {
  thread_local std::vector<float> biases;
  biases.resize(biases_.size());
  std::ranges::transform(biases_, log_priors, biases.begin(), std::plus());

  thread_local Indices unsure;
  unsure.resize(rows.rows);
  const kernels::SingleForm form{.centre = centre_,
                                 .scale = scale_,
                                 .weights = single_weights_,
                                 .biases = biases,
                                 .largest_norm = static_cast<float>(largest_norm_)};
  const std::size_t count =
      kernels::SinglePosteriors(rows.Left(columns()), form, probabilities, unsure);
  return {unsure.data(), unsure.data() + count};
}

}  // namespace efda
