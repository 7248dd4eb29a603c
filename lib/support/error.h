#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace opgate {

/// opgate cannot do its job: usage, input, machine or network. Printed once, in main, with exit status 2.
/// The message says what was wrong, where, and what to do next.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

/// Throws an Error that ends with the text of errno.
[[noreturn]] void fail_errno(std::string_view what);

}  // namespace opgate
