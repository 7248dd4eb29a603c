// The flags of the subcommands that measure.
#pragma once

#include "repo/stale_build.h"
#include "shared_flags.h"
#include "sources/suite_run.h"

namespace opgate::cli {

struct MeasureFlags {
  std::vector<std::string> tags;
  std::optional<std::string> shard;
  std::optional<std::int64_t> samples;
  std::optional<double> budget_s;
  std::optional<std::string> dump;
  bool no_build = false;

  /// --suite, --db, --device, --filter and --tag.
  void add_selection(const Command& command, SharedFlags& shared);
  void add_shard(const Command& command);
  /// --samples, --budget and --dump.
  void add_sampling(const Command& command);
  void add_no_build(const Command& command);

  /// With progress on stderr.
  [[nodiscard]] sources::Options options(const SharedFlags& shared) const;
  [[nodiscard]] Selection selection(const SharedFlags& shared) const;
  [[nodiscard]] repo::BuildOptions build_options(DeviceKind device) const;
  /// The user's own tree, built where it is out of date.
  [[nodiscard]] repo::Checkout open_head(const SharedFlags& shared, DeviceKind device) const;
};

sources::Target target_of(const SharedFlags& shared);

/// NAME=VALUE words, as given to `flag`.
Variables parse_variables(const std::vector<std::string>& assignments, std::string_view flag);

/// Such as "opgate run --suite x.toml --device cpu": with a filter added, it runs one case again.
std::string command_line(std::string_view subcommand, const SharedFlags& shared);

}  // namespace opgate::cli
