// Where to post. Tokens and addresses come from here and from the environment, and never from the suite or
// the verdict, which a pull request can change.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "support/environment.h"

namespace opgate::publish {

/// The flags. Each overrides what the CI's variables say.
struct Settings {
  std::optional<std::string> repository;
  std::optional<std::int64_t> pull_request;
  std::optional<std::string> head_commit;
  std::optional<std::string> api_url;
  std::optional<std::string> run_url;
  std::optional<std::string> report_name;
  std::optional<std::string> ca_file;
  std::optional<double> timeout_s;
  bool dry_run = false;
};

/// Takes a line of progress.
using Log = std::function<void(std::string_view)>;

/// Like first_variable, for what goes into a header or an address. A dry run does without it.
std::string require_secret(const Settings& settings, std::initializer_list<const char*> names,
                           std::string_view hint);

/// The file of private certificate authorities, or nothing.
std::string certificate_file(const Settings& settings);
/// The page of this CI job, safe to put in a link; or nothing.
std::string run_url(const Settings& settings);

}  // namespace opgate::publish
