// One HTTP exchange through libcurl. It follows no redirect and always verifies TLS; proxies come from the
// usual variables.
#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

namespace opgate::publish {

using Seconds = std::chrono::duration<double>;

struct Request {
  std::string method;
  std::string url;
  std::string body;                  ///< JSON, or empty
  std::vector<std::string> headers;  ///< "Name: value"
};

struct Response {
  long status = 0;                             ///< 0 where no whole answer came
  std::map<std::string, std::string> headers;  ///< by lower-case name
  std::string body;
  std::string failure;    ///< why no answer came
  bool hopeless = false;  ///< the failure will not go away by waiting

  [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
  /// Empty where there is none.
  [[nodiscard]] std::string header(const std::string& name) const;
};

/// `ca_file` names the certificates of private authorities, or is empty.
Response exchange(const Request& request, const std::string& ca_file, Seconds timeout);

}  // namespace opgate::publish
