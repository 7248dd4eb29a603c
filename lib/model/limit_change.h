// One difference between the rules of two snapshots.
#pragma once

#include <vector>

#include "model/finding.h"

namespace opgate::audit {

/// `drifted` is a figure of a baseline that moved by less than its threshold.
enum class Direction { looser, tighter, added, drifted };
constexpr auto names_of(Direction) {
  return std::to_array<std::string_view>({"looser", "tighter", "added", "drifted"});
}

struct Change {
  Direction direction = Direction::looser;
  /// What it is about, in words and figures. The kind is that of a change of this sort that loosens.
  Finding finding;
  /// The baseline that shows it. Empty where the suite or a source file does.
  std::string baseline;
};
using Changes = std::vector<Change>;

/// A change of a figure for which larger is looser. A side that is empty has no limit.
Change figure_change(FindingKind kind, std::string metric, std::optional<double> before,
                     std::optional<double> after);
/// "raised 1000 times, from 1e-5 to 0.01"
std::string how_it_moved(double before, double after);
/// "1600 times" or "25%": the size of a ratio above 1, in two digits.
std::string by_how_much(double ratio);

}  // namespace opgate::audit
