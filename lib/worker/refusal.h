#pragma once

#include "protocol/codec.h"
#include "support/error.h"

namespace opgate::worker {

/// Ends a request with a status of its own. Any other exception gives Status::failed.
class Refusal : public Error {
 public:
  Refusal(protocol::Status status, const std::string& message) : Error(message), status_(status) {}
  [[nodiscard]] protocol::Status status() const { return status_; }

 private:
  protocol::Status status_;
};

/// The suite or an operator's definition is at fault, so that no verdict can be given.
template <class... Args>
[[noreturn]] void invalid(fmt::format_string<Args...> format, Args&&... args) {
  throw Refusal(protocol::Status::invalid, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace opgate::worker
