#include "learn/families/family_tables.h"

#include <fmt/core.h>

namespace efda {
namespace {

std::vector<std::string> StatisticNames(const Family::Traits& traits) {
  std::vector<std::string> names;
  names.reserve(traits.size());
  for (const Statistic& statistic : traits.statistics) names.push_back(statistic.name);
  if (traits.squared) names.push_back(names[0] == "x" ? "x^2" : fmt::format("({})^2", names[0]));
  return names;
}

}  // namespace

void DescribeFamily(const FamilyFit& fit, const std::string& feature,
                    const std::vector<std::string>& classes, std::span<double> intercepts,
                    Tables& tables) {
  const auto table = [&](const char* name, std::vector<std::string> columns) {
    Matrix values(classes.size(), columns.size(), NAN);
    return Table{name, feature, classes, std::move(columns), std::move(values)};
  };

  const Family& family = *fit.family;
  const std::vector<std::string> statistics = StatisticNames(family.traits());
  std::vector<std::string> moment_names;
  for (const std::string& name : statistics) {
    moment_names.insert(moment_names.end(), {"mean of " + name, "variance of " + name});
  }
  std::vector<std::string> natural_names = statistics;
  natural_names.emplace_back("log_partition");

  Table sums{"sums", feature, classes, statistics, fit.sums};
  sums.columns.insert(sums.columns.begin(), "weight");
  Table parameters = table("parameters", family.traits().parameters);
  Table natural = table("natural_parameters", natural_names);
  Table errors = table("standard_errors", statistics);
  Table moments = table("moments", moment_names);

  for (std::size_t k = 0; k < fit.links.rows(); ++k) {
    const Member member = family.At(fit.links[k]);
    const Jet partition = family.LogPartition(member.natural);
    const Natural error = family.StandardErrors(member.natural, fit.sums[k][0]);

    std::ranges::copy(member.parameters, parameters.values[k].begin());
    natural.values[k].back() = partition.value;
    if (fit.varies()) intercepts[k] -= partition.value;
    for (std::size_t i = 0; i < statistics.size(); ++i) {
      natural.values[k][i] = member.natural[i];
      errors.values[k][i] = error[i];
      moments.values[k][2 * i] = partition.gradient[i];
      moments.values[k][2 * i + 1] = partition.hessian[i][i];
    }
  }
  tables.insert(tables.end(), {sums, parameters, natural, errors, moments});
}

}  // namespace efda
