// A row operator writes its fp64 reference once, for the host and for a GPU, as a class with
//
//   explicit RowReference(const Call&);
//   template <class Team> void operator()(Team, std::int64_t row, double* values, double* bounds) const;
//
// The members of the team share the row's columns among them.
#pragma once

#include "opgate/operator.hpp"

namespace opgate::kernels::rows {

/// The team on the host: one thread.
struct Alone {
  OPGATE_HD static int rank() { return 0; }
  OPGATE_HD static int size() { return 1; }
  OPGATE_HD static double sum(double value) { return value; }
  OPGATE_HD static double max(double value) { return value; }
};

/// Calls `function(column, x)` for this member's columns of one row.
template <class Team, class Function>
OPGATE_HD void for_each_column(const Tensor& x, std::int64_t row, Function function) {
  const std::int64_t cols = x.shape[1];
  for (std::int64_t column = Team::rank(); column < cols; column += Team::size()) {
    function(column, x.at(row * cols + column));
  }
}

/// The mean of `function(x)` over one row.
template <class Team, class Function>
OPGATE_HD double row_mean(const Tensor& x, std::int64_t row, Function function) {
  double sum = 0;
  for_each_column<Team>(x, row, [&](std::int64_t, double value) { sum += function(value); });
  return Team::sum(sum) / static_cast<double>(x.shape[1]);
}

template <class RowReference>
void host_reference(const Call& call, const std::vector<Expected>& outputs) {
  const RowReference reference(call);
  const Expected& out = outputs.at(0);
  for (std::int64_t i = 0; i < out.row_count; ++i) {
    reference(Alone{}, out.row(i), out.values + i * out.row_length, out.bounds + i * out.row_length);
  }
}

}  // namespace opgate::kernels::rows
