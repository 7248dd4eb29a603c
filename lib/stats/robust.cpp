#include "stats/robust.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>
#include <limits>

namespace opgate::stats {

double Uncertainty::margin(double tail) const {
  if (dof < 1) return std::numeric_limits<double>::infinity();
  if (error == 0) return 0;
  using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const boost::math::students_t_distribution<double, InDoubles> student(dof);
  return error * quantile(complement(student, tail));
}

Uncertainty combine(const Uncertainty& a, const Uncertainty& b) {
  const double error = std::hypot(a.error, b.error);
  const double fewest = std::min(a.dof, b.dof);
  if (fewest < 1 || error == 0) return {error, fewest};
  const auto weight = [&](const Uncertainty& part) { return std::pow(part.error / error, 4) / part.dof; };
  return {error, std::max(fewest, 1 / (weight(a) + weight(b)))};
}

Uncertainty Location::uncertainty() const {
  return {std::sqrt(variance / static_cast<double>(count)), dof};
}

Location plain_mean(const std::vector<double>& values) {
  const auto [mean, variance] = boost::math::statistics::mean_and_sample_variance(values);
  return {mean, variance, static_cast<double>(values.size() - 1), values.size()};
}

Location trimmed_mean(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const std::size_t count = values.size();
  const std::size_t cut = count / 5;
  const auto kept = static_cast<double>(count - 2 * cut);
  const double lowest = values[cut];
  const double highest = values[count - 1 - cut];

  // Sums start from `lowest`, so that equal values give exactly that value and no variance.
  double kept_sum = 0;
  for (std::size_t i = cut; i < count - cut; ++i) kept_sum += values[i] - lowest;
  const double centre = lowest + kept_sum / kept;
  if (count == 1) return {centre, 0, 0, 1};

  const auto all = static_cast<double>(count);
  const double winsorised_mean = lowest + (kept_sum + static_cast<double>(cut) * (highest - lowest)) / all;
  double squares = 0;
  for (const double value : values) {
    const double distance = std::clamp(value, lowest, highest) - winsorised_mean;
    squares += distance * distance;
  }
  return {centre, all * squares / (kept * (kept - 1)), kept - 1, count};
}

Location pool(const std::vector<Location>& groups) {
  Location all;
  for (const Location& group : groups) {
    all.centre += group.centre * static_cast<double>(group.count);
    all.variance += group.variance * group.dof;
    all.dof += group.dof;
    all.count += group.count;
  }
  all.centre /= static_cast<double>(all.count);
  if (all.dof > 0) all.variance /= all.dof;
  return all;
}

double median_of(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double tidy(double value) {
  constexpr int digits = 10;
  if (!(value > 1e-12 && value < 1e10)) return value;
  const double scale = std::pow(10.0, digits - std::ceil(std::log10(value)));
  return std::round(value * scale) / scale;
}

}  // namespace opgate::stats
