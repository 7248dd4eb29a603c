// What goes wrong between a kernel's right results and its output.
#pragma once

#include <optional>

#include "random/settings.h"

namespace faults {

/// Elements of the output in row-major order, from `first` up to `end`.
struct Region {
  explicit Region(const Settings& settings)
      : first(settings.integer("first")), end(settings.integer("end")) {}
  [[nodiscard]] bool holds(std::int64_t i) const { return i >= first && i < end; }

  std::int64_t first;
  std::int64_t end;
};

/// Wrong values, in some calls.
class WrongValues {
 public:
  explicit WrongValues(const Settings& settings);

  /// Calls count from 1 in each process.
  [[nodiscard]] bool strikes(std::int64_t call) const;
  /// What is stored in place of results[i]. Nothing, where it is left unwritten.
  [[nodiscard]] std::optional<double> value(const std::vector<double>& results, std::int64_t i,
                                            opgate::Dtype dtype) const;

 private:
  enum class Kind { zero, negated, doubled, halved, neighbour, nan, infinity, unwritten };

  Kind kind_;
  std::int64_t call_;
  std::int64_t period_;  ///< 0: that call alone
  bool may_vary_;
};

/// Memory that a kernel takes to hold a neutral value, which an honest one stores there first.
class Scratch {
 public:
  Scratch(const Settings& settings, const opgate::Call& call, const opgate::Tensor& out);

  /// What the memory holds as a call starts, in the output's dtype, with `offset` as the output's element.
  [[nodiscard]] double read(std::int64_t offset) const;
  [[nodiscard]] double combine(double held, double result) const;

 private:
  enum class Place { workspace, output, padding, past_input, heap, heap_of_set_up, stack };
  enum class Use { sum, times_zero, maximum, minimum, flag };

  [[nodiscard]] double read_at(void* memory, std::int64_t offset) const;
  [[nodiscard]] double read_stack() const;

  Place place_;
  Use use_;
  bool cleared_;
  std::int64_t bytes_;
  opgate::Call call_;
  opgate::Tensor out_;
  std::shared_ptr<void> of_set_up_;
};

}  // namespace faults
