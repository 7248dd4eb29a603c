#include "publish/settings.h"

#include <algorithm>
#include <filesystem>

#include "publish/url.h"
#include "repo/ci_job.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/text.h"

namespace opgate::publish {

std::string require_secret(const Settings& settings, std::initializer_list<const char*> names,
                           std::string_view hint) {
  for (const char* name : names) {
    const std::optional<std::string> value = first_variable({name});
    if (!value) continue;
    if (std::any_of(value->begin(), value->end(), [](unsigned char c) { return c <= ' ' || c >= 0x7F; })) {
      fail("{} has a blank, a line break or a character outside ASCII in it. Set it again.", name);
    }
    return *value;
  }
  if (!settings.dry_run) fail("{} is not set. {}", *names.begin(), hint);
  return {};
}

std::string certificate_file(const Settings& settings) {
  if (!settings.ca_file)
    return first_variable({"CURL_CA_BUNDLE", "SSL_CERT_FILE", "CI_SERVER_TLS_CA_FILE"}).value_or("");
  if (!std::filesystem::is_regular_file(*settings.ca_file))
    fail("--ca-file {} is not a file.", *settings.ca_file);
  return *settings.ca_file;
}

std::string run_url(const Settings& settings) {
  if (settings.run_url && Url::require(*settings.run_url, "--run-url").has_credentials) {
    fail("--run-url is shown to everyone, so it cannot hold a user name or password.");
  }
  const std::optional<std::string> address = settings.run_url ? settings.run_url : repo::job_address();
  const std::optional<Url> url = address ? Url::parse(*address) : std::nullopt;
  return url && !url->has_credentials ? percent_encode(*address, ":/?#[]&=%+,;") : "";
}

}  // namespace opgate::publish
