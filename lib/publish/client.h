// Talks to one service, and rides out throttling, server errors and dropped connections within a time limit.
#pragma once

#include "publish/http.h"
#include "publish/settings.h"

namespace opgate::publish {

/// How a service differs from the others in its transient errors.
struct Manners {
  Seconds least_throttle_wait{0};  ///< where it throttles without saying for how long
  bool retry_conflicts = false;    ///< 409 means "busy"
};

/// How long the service asks to be left alone; nothing where the answer is no throttling.
std::optional<Seconds> throttle_wait(const Response& response, const Manners& manners,
                                     std::int64_t unix_time);

class Client {
 public:
  /// The time limit starts here. `name` is what messages call the service: never a whole secret address.
  Client(std::string name, const Settings& settings, Manners manners, Log log);

  /// Sends once.
  [[nodiscard]] Response attempt(const Request& request) const;
  /// After a transient error, waits and returns true; an Error once time or tries have run out. False for
  /// a final answer.
  bool wait_to_retry(const Response& response);
  /// Retries until the answer is final. For idempotent requests alone.
  Response send(const Request& request);

  /// "404 (Not Found)", with the service's own words.
  [[nodiscard]] std::string describe(const Response& response) const;
  /// Keeps `text` out of messages, should the service repeat it.
  void hide(std::string text) { hidden_.push_back(std::move(text)); }
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  [[nodiscard]] Seconds time_left() const;
  std::string name_;
  std::string ca_file_;
  Seconds limit_;
  Manners manners_;
  Log log_;
  std::vector<std::string> hidden_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  int failures_ = 0;
};

}  // namespace opgate::publish
