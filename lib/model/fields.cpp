#include "model/fields.h"

#include <algorithm>

namespace opgate {

BlockColumns columns_of(const std::vector<Block>& blocks) {
  BlockColumns columns;
  bool counting = true;
  for (const Block& block : blocks) {
    counting = counting && block.index == std::ssize(columns.indices);
    columns.indices.push_back(block.index);
    columns.time_ns.push_back(block.time_ns);
    if (block.call_ns) columns.call_ns.push_back(*block.call_ns);
  }
  if (counting) columns.indices.clear();
  if (columns.call_ns.size() != blocks.size()) columns.call_ns.clear();
  return columns;
}

std::vector<Block> blocks_of(BlockColumns columns, const json_fields::Place& place) {
  const std::size_t count = columns.time_ns.size();
  const auto fits = [&](const auto& column) { return column.empty() || column.size() == count; };
  if (!fits(columns.indices) || !fits(columns.call_ns)) place.complain("has lists of different lengths");
  std::vector<Block> blocks(count);
  for (std::size_t i = 0; i < count; ++i) {
    Block& block = blocks[i];
    block.index = columns.indices.empty() ? static_cast<std::int64_t>(i) : columns.indices[i];
    block.time_ns = std::move(columns.time_ns[i]);
    if (!columns.call_ns.empty()) block.call_ns = columns.call_ns[i];
    const auto is_time = [](double time) { return time > 0 && std::isfinite(time); };
    if (block.time_ns.empty() || !std::all_of(block.time_ns.begin(), block.time_ns.end(), is_time)) {
      place.complain("has a block that is empty, or holds a time that is not above zero");
    }
  }
  return blocks;
}

}  // namespace opgate
