// What C++20's containers lack: contains, append_range, and a transform that gives a vector.
#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <vector>

namespace opgate {

template <class List, class Item>
bool contains(const List& list, const Item& item) {
  return std::find(std::begin(list), std::end(list), item) != std::end(list);
}

template <class Item>
void append(std::vector<Item>& list, std::vector<Item> more) {
  std::move(more.begin(), more.end(), std::back_inserter(list));
}

/// What a function, or a pointer to a member, gives for each item.
template <class List, class Function>
auto transformed(const List& list, Function function) {
  std::vector<std::decay_t<std::invoke_result_t<Function, decltype(*std::begin(list))>>> results;
  results.reserve(std::size(list));
  for (const auto& item : list) results.push_back(std::invoke(function, item));
  return results;
}

}  // namespace opgate
