#include "grouped_gemm/groups.h"

#include <limits>
#include <numeric>

namespace opgate::kernels::grouped_gemm {
namespace {

/// Shares as a router of experts deals them: by Zipf's law, busy and idle groups taking turns. From four
/// groups up, the idlest gets nothing, which kernels have been known to trip on.
std::vector<double> uneven_shares(std::int64_t groups) {
  std::vector<double> shares;
  for (std::int64_t group = 0; group < groups; ++group) {
    const std::int64_t rank = group % 2 == 0 ? group / 2 + 1 : groups - group / 2;
    shares.push_back(rank == groups && groups >= 4 ? 0 : 1 / static_cast<double>(rank));
  }
  return shares;
}

std::vector<double> group_shares(const Problem& problem) {
  const std::int64_t groups = within(problem, "groups", 1, 65536);
  const std::string_view routing = problem.text("routing");
  if (routing == "uneven") return uneven_shares(groups);
  if (routing != "even") {
    throw std::invalid_argument("routing must be even or uneven, not '" + std::string(routing) + "'");
  }
  std::vector<double> equal(groups, 1);
  return equal;
}

}  // namespace

std::vector<std::int32_t> group_ends(const Problem& problem) {
  const auto rows = static_cast<double>(within(problem, "m", 1, std::numeric_limits<std::int32_t>::max()));
  std::vector<double> so_far = group_shares(problem);
  std::partial_sum(so_far.begin(), so_far.end(), so_far.begin());
  std::vector<std::int32_t> ends;
  ends.reserve(so_far.size());
  for (const double share : so_far)
    ends.push_back(static_cast<std::int32_t>(std::lround(rows * share / so_far.back())));
  return ends;
}

std::vector<gemm::Product> group_products(const Call& call) {
  const gemm::Product all = gemm::product_of(call);
  std::vector<gemm::Product> products;
  std::int64_t first = 0;
  std::int64_t group = 0;
  for (const std::int32_t end : group_ends(call.problem())) {
    if (end > first) products.push_back(all.part(first, end, group));
    first = end;
    ++group;
  }
  return products;
}

}  // namespace opgate::kernels::grouped_gemm
