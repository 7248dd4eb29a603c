// The evidence that one side is slower than the other. Asked with the sides swapped, it gives `faster`.
#pragma once

#include "stats/contrast.h"

namespace opgate::judge {

/// The chance, for one case, of calling it `same` when it is 1.5 thresholds slower.
inline constexpr double case_tail = 0.005;

class Slowdown {
 public:
  /// Neither side may be empty, and both must outlive this. Blocks are paired where asked and possible.
  Slowdown(const std::vector<stats::Process>& base, const std::vector<stats::Process>& head, bool paired,
           std::size_t cases);

  [[nodiscard]] bool is_paired() const { return !pairs_.empty(); }
  [[nodiscard]] const stats::Contrast& all() const { return all_; }
  /// Without the head's slowest process, whose memory layout may be to blame. Empty where it is the only one.
  [[nodiscard]] const std::optional<stats::Contrast>& others() const { return others_; }
  /// The tail of a bound that holds for every case of the suite, at every look.
  [[nodiscard]] double suite_tail() const;

  /// Whether the log ratio is certainly over `limit`. `scale` is the threshold's share.
  [[nodiscard]] bool is_over(double limit, double scale) const;

 private:
  [[nodiscard]] bool is_confirmed(double limit, double scale) const;
  [[nodiscard]] bool is_beyond_chance(double scale) const;
  [[nodiscard]] bool sides_are_apart() const;
  [[nodiscard]] double chances() const;

  const std::vector<stats::Process>* base_;
  const std::vector<stats::Process>* head_;
  double cases_;
  std::vector<stats::Pair> pairs_;
  stats::Contrast all_;
  std::optional<stats::Contrast> others_;
};

}  // namespace opgate::judge
