#include "publish/client.h"

#include <curl/curl.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <thread>

#include "support/dates.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "support/json.h"
#include "support/text.h"
#include "text/escape.h"

namespace opgate::publish {
namespace {

constexpr double default_limit_s = 120;
constexpr Seconds longest_exchange{30};
constexpr int most_retries = 6;

/// Exponential backoff from 0.25 s, with jitter so that the jobs of one matrix do not all retry at once.
Seconds backoff(int failures) {
  std::random_device random;
  return Seconds(std::ldexp(0.25, failures) * std::uniform_real_distribution(1.0, 1.25)(random));
}

void pause_for(Seconds time) {
  constexpr Seconds step{0.1};
  for (; time.count() > 0; time -= step) {
    std::this_thread::sleep_for(std::min(time, step));
    throw_if_interrupted();
  }
}

std::string words_of(const Response& response) {
  if (trim(response.body).starts_with('<')) return {};
  if (!trim(response.body).starts_with('{')) return response.body;
  try {
    const Json json = parse_json(response.body, "the answer");
    for (const char* key : {"message", "error_description", "error"}) {
      if (json.contains(key))
        return json[key].is_string() ? json[key].get<std::string>() : compact_json(json[key]);
    }
    return {};
  } catch (const Error&) {
    return response.body;
  }
}

}  // namespace

std::optional<Seconds> throttle_wait(const Response& response, const Manners& manners,
                                     std::int64_t unix_time) {
  const auto until = [&](double moment) {
    return Seconds(std::max(0.0, moment - static_cast<double>(unix_time)));
  };
  const std::string retry_after = response.header("retry-after");
  const std::string remaining = response.header("x-ratelimit-remaining");
  // GitHub answers 403 both to throttle and to refuse.
  const bool throttled =
      response.status == 429 || (response.status >= 500 && !retry_after.empty()) ||
      (response.status == 403 && (!retry_after.empty() || remaining == "0" ||
                                  lowercase(response.body).find("rate limit") != std::string::npos));
  if (!throttled) return std::nullopt;
  if (const auto seconds = parse_number(retry_after)) return Seconds(std::max(0.0, *seconds));
  if (const std::time_t date = curl_getdate(retry_after.c_str(), nullptr); date > 0)
    return until(static_cast<double>(date));
  for (const char* name : {"x-ratelimit-reset", "ratelimit-reset"}) {
    // With requests to spare, the reset is that of another limit than the one that was hit.
    const auto reset = parse_number(response.header(name));
    if (reset && (remaining.empty() || remaining == "0")) return until(*reset);
  }
  return manners.least_throttle_wait;
}

Client::Client(std::string name, const Settings& settings, Manners manners, Log log)
    : name_(std::move(name)),
      ca_file_(certificate_file(settings)),
      limit_(settings.timeout_s.value_or(default_limit_s)),
      manners_(manners),
      log_(std::move(log)) {}

Seconds Client::time_left() const {
  return limit_ - (std::chrono::steady_clock::now() - start_);
}

Response Client::attempt(const Request& request) const {
  if (time_left().count() <= 0)
    fail("{} took more than the {:g} s of --post-timeout.", name_, limit_.count());
  return exchange(request, ca_file_, std::min(time_left(), longest_exchange));
}

bool Client::wait_to_retry(const Response& response) {
  const std::optional<Seconds> asked = throttle_wait(response, manners_, now().time_since_epoch().count());
  const bool passing = asked || response.status == 0 || response.status == 408 || response.status >= 500 ||
                       (response.status == 409 && manners_.retry_conflicts);
  if (!passing) return false;
  const std::string trouble = name_ + " " + describe(response);
  if (response.hopeless) fail("{}.", trouble);
  if (failures_ >= most_retries) fail("{}; giving up after {} tries.", trouble, failures_ + 1);
  const Seconds wait = std::max(asked.value_or(Seconds(0)), backoff(failures_));
  if (wait >= time_left()) {
    fail("{}; waiting {:.3g} s more would pass the {:g} s of --post-timeout.", trouble, wait.count(),
         limit_.count());
  }
  // A service that names its wait is working, so only the time limit bounds those retries.
  if (asked.value_or(Seconds(0)) < Seconds(1)) ++failures_;
  log_(fmt::format("{}; trying again in {:.1f} s", trouble, wait.count()));
  pause_for(wait);
  return true;
}

Response Client::send(const Request& request) {
  Response response = attempt(request);
  while (wait_to_retry(response)) response = attempt(request);
  return response;
}

std::string Client::describe(const Response& response) const {
  std::string words = response.status == 0 ? response.failure : words_of(response);
  for (const std::string& secret : hidden_) words = replace_all(std::move(words), secret, "***");
  words = clip(plain(trim(words)), 300);
  if (response.status == 0) return "did not answer: " + words;
  if (response.status / 100 == 3)
    return fmt::format("answered {}, a redirect, which opgate never follows", response.status);
  return fmt::format("answered {}{}", response.status, words.empty() ? "" : " (" + words + ")");
}

}  // namespace opgate::publish
