#include "judge/slowdown.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "judge/speed.h"

namespace opgate::judge {
namespace {

/// For a whole suite: the chance of a `slower` where every case sits exactly on its threshold, and where
/// every case is unchanged.
constexpr double risk_at_threshold = 0.05;
constexpr double risk_unchanged = 0.0005;

template <class Group>
std::vector<Group> without_slowest(std::vector<Group> groups) {
  groups.erase(std::max_element(groups.begin(), groups.end(), [](const Group& a, const Group& b) {
    return a.location.centre < b.location.centre;
  }));
  return groups;
}

template <class Group>
std::vector<double> centres_of(const std::vector<Group>& groups) {
  std::vector<double> centres;
  centres.reserve(groups.size());
  for (const Group& group : groups) centres.push_back(group.location.centre);
  return centres;
}

/// Whether the pairs' log ratios are over `limit`, and not by the luck of each process.
bool processes_agree(const std::vector<double>& pairs, double limit, double scale) {
  const double median = stats::median_of(pairs);
  if (median <= limit) return false;
  if (pairs.size() < pairs_against_bias || median > limit + process_bias(scale)) return true;
  const stats::Location all = stats::plain_mean(pairs);
  if (all.centre > all.uncertainty().margin(risk_unchanged)) return true;
  // One process that is slower still widens the scatter, and must not clear the others.
  return pairs.size() > pairs_against_bias + 1 && *std::min_element(pairs.begin(), pairs.end()) > limit;
}

}  // namespace

Slowdown::Slowdown(const std::vector<stats::Process>& base, const std::vector<stats::Process>& head,
                   bool paired, std::size_t cases)
    : base_(&base), head_(&head), cases_(static_cast<double>(std::max<std::size_t>(cases, 1))) {
  if (paired) pairs_ = stats::pairs_of(base, head);
  if (is_paired()) {
    all_ = stats::paired_contrast(pairs_);
    if (pairs_.size() > 1) others_ = stats::paired_contrast(without_slowest(pairs_));
  } else {
    all_ = stats::unpaired_contrast(base, head);
    if (head.size() > 1) others_ = stats::unpaired_contrast(base, without_slowest(head));
  }
}

/// Looks that follow each other closely see much the same data, so the chances to be wrong grow with the
/// logarithm of the number of blocks. Squaring it keeps their sum finite however long sampling goes on.
double Slowdown::chances() const {
  const double looks = 1 + std::log(std::max(1.0, static_cast<double>(all_.fewest_levels) / 4));
  return cases_ * looks * looks;
}

double Slowdown::suite_tail() const {
  return std::min(case_tail, risk_at_threshold / chances());
}

bool Slowdown::is_over(double limit, double scale) const {
  return all_.log_ratio > limit && all_.lower(suite_tail()) > limit && is_confirmed(limit, scale) &&
         is_beyond_chance(scale);
}

bool Slowdown::is_confirmed(double limit, double scale) const {
  if (others_ && others_->lower(case_tail) <= limit) return false;
  if (is_paired()) return processes_agree(centres_of(pairs_), limit, scale);
  // A time that the base's own processes reach is no news. One in five of them may be an outlier.
  std::vector<double> before = centres_of(*base_);
  std::sort(before.begin(), before.end());
  return stats::median_of(centres_of(*head_)) > before[before.size() - 1 - before.size() / 5];
}

bool Slowdown::is_beyond_chance(double scale) const {
  if (sides_are_apart()) return true;
  if (!is_paired()) return all_.lower(risk_unchanged / chances()) > 0;
  // The interval trusts that the noise is roughly bell-shaped, which two sharp peaks are not. This does not.
  return stats::evidence_above_zero(pairs_, scale) >= cases_ / risk_unchanged;
}

/// Every block of the head took longer than every block of the base, which is all that few blocks can show.
bool Slowdown::sides_are_apart() const {
  double slowest_base = -std::numeric_limits<double>::infinity();
  for (const stats::Process& process : *base_) {
    slowest_base = std::max(slowest_base, *std::max_element(process.levels.begin(), process.levels.end()));
  }
  return std::all_of(head_->begin(), head_->end(), [&](const stats::Process& process) {
    return *std::min_element(process.levels.begin(), process.levels.end()) > slowest_base;
  });
}

}  // namespace opgate::judge
