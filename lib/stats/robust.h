// A mean that outliers cannot move, and how well it is known.
#pragma once

#include <cstddef>
#include <vector>

namespace opgate::stats {

/// A standard error, with the degrees of freedom of its estimate. With none, nothing is known of the error.
struct Uncertainty {
  double error = 0;
  double dof = 0;

  /// The one-sided margin of Student's t at the probability `tail`; infinite where nothing is known.
  [[nodiscard]] double margin(double tail) const;
};

/// The uncertainty of the sum or difference of two independent estimates (Welch and Satterthwaite).
Uncertainty combine(const Uncertainty& a, const Uncertainty& b);

/// Where some values lie, and how far they scatter.
struct Location {
  double centre = 0;
  double variance = 0;  ///< of one value, as it bears on the centre
  double dof = 0;       ///< the degrees of freedom of `variance`
  std::size_t count = 0;

  [[nodiscard]] Uncertainty uncertainty() const;
};

/// The 20% trimmed mean, with the variance of Tukey and McLaughlin. `values` must not be empty.
Location trimmed_mean(std::vector<double> values);

/// The mean and variance of two values or more.
Location plain_mean(const std::vector<double>& values);

/// Groups as one: centres weighted by count, and the variance within the groups alone.
Location pool(const std::vector<Location>& groups);

/// `values` must not be empty.
double median_of(std::vector<double> values);

/// Drops the digits that logarithms leave behind, so that a time of 100 does not read 100.00000000000004.
double tidy(double value);

}  // namespace opgate::stats
