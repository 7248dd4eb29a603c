#include "measure/stale_build.h"

#include <algorithm>

#include "measure/build_command.h"
#include "measure/build_inputs.h"
#include "measure/file_lock.h"
#include "measure/source.h"
#include "support/digest.h"
#include "support/error.h"
#include "support/installation.h"
#include "support/text.h"

namespace opgate::measure {
namespace {

/// All that a build may have made and a worker may load, since no worker has started yet.
std::set<fs::path> possible_products(const Checkout& checkout, const TreeFiles& files) {
  std::set<fs::path> products;
  for (const std::set<std::string>* paths : {&files.tracked, &files.untracked, &files.generated}) {
    for (const std::string& path : *paths) {
      const FileRole role = role_of(path);
      if (role == FileRole::binary || (role == FileRole::python && paths == &files.generated))
        products.insert(checkout.top / path);
    }
  }
  for (const suite::Provider& provider : checkout.suite.providers) {
    const fs::path file = (checkout.location.folder / provider.path).lexically_normal();
    if (file.extension() != ".py" && fs::is_regular_file(file)) products.insert(file);
  }
  return products;
}

/// A checkout of opgate may borrow the running opgate's kernels only if those were built from its sources.
std::optional<std::string> difference_from_borrowed(const Checkout& checkout, DeviceKind device) {
  const fs::path& folder = checkout.location.folder;
  if (!borrows_built_in(checkout, device) || !fs::is_directory(folder / "kernels")) return std::nullopt;
  const std::vector<std::string> lines = split(read_bytes(runtime_folder() / "kernels.sha256"), '\n');
  const TreeFiles sources(folder / "kernels");
  for (const std::string& path : sources.untracked) {
    const FileRole role = role_of(path);
    if (role != FileRole::compiled && role != FileRole::recipe) continue;
    const fs::path file = folder / "kernels" / path;
    if (std::ranges::count(lines, sha256_of_file(file) + "  " + path) == 0)
      return display_path(file) + " is not what the running opgate's kernels were built from";
  }
  for (const std::string& line : lines) {
    const fs::path file = folder / "kernels" / line.substr(line.find("  ") + 2);
    if (!fs::exists(file)) return display_path(file) + " is gone, and the running opgate's kernels have it";
  }
  return std::nullopt;
}

[[noreturn]] void refuse_old_code(const Checkout& checkout, const std::string& cause) {
  fail("{}, so this would be a measurement of old code. {}", cause,
       checkout.suite.build.empty()
           ? "Build it, or give the suite a `build` command. If the build rightly leaves the library as it is, "
             "touch the library."
           : "Leave out --no-build, or build it with: " + checkout.suite.build);
}

}  // namespace

void bring_up_to_date(Checkout& checkout, const BuildOptions& options) {
  const suite::Location& location = checkout.location;
  if (location.built_in) return;
  if (!options.allowed || checkout.suite.build.empty()) {
    if (const auto cause = difference_from_borrowed(checkout, options.device)) refuse_old_code(checkout, *cause);
    checkout.may_be_stale = true;
    return;
  }
  const auto reason_to_build = [&](const BuildInputs& inputs) {
    const std::optional<std::string> cause = difference_from_borrowed(checkout, options.device);
    return cause ? cause : inputs.possible_change(possible_products(checkout, inputs.files()));
  };
  // Another run may be building here, and its half-written libraries would look new.
  const fs::path lock_path = location.state_folder() / "build.lock";
  Descriptor lock = fs::exists(lock_path) ? lock_file(lock_path, LockKind::exclusive) : Descriptor();
  const BuildInputs inputs(checkout);
  const std::optional<std::string> cause = reason_to_build(inputs);
  if (!cause) return;
  if (!lock) {
    location.make_state_folder();
    lock = lock_file(lock_path, LockKind::exclusive);
    if (!reason_to_build(BuildInputs(checkout))) return;
  }
  options.tell(fmt::format("{}, so it is built with: {}", *cause, checkout.suite.build));
  inputs.record_start();
  run_build(checkout.suite.build, location.folder, build_variables(), location.state_folder() / "build.log",
            display_path(location.file));
  const BuildInputs after(checkout);
  after.record_success(possible_products(checkout, after.files()));
  if (const auto still = difference_from_borrowed(checkout, options.device))
    fail("{}, and the suite's `build` does not build this checkout's own. Correct that command.", *still);
  if (const std::optional<Git>& git = after.files().git) {
    // The build may have rewritten tracked files.
    const Source now = describe_source(*git);
    checkout.source.dirty = now.dirty;
    checkout.source.changes = now.changes;
  }
}

void refuse_stale_libraries(const Checkout& checkout, const std::set<fs::path>& loaded) {
  if (!checkout.may_be_stale || loaded.empty()) return;
  if (const auto cause = BuildInputs(checkout).certain_change(loaded)) refuse_old_code(checkout, *cause);
}

}  // namespace opgate::measure
