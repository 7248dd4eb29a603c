#include "measure/member.h"

#include <algorithm>
#include <fstream>

#include "measure/provider_digest.h"
#include "measure/stale_build.h"
#include "measure/tree_files.h"
#include "measure/worker_program.h"
#include "support/digest.h"
#include "support/installation.h"

namespace opgate::measure {
namespace {

/// Python reports a digest of a provider's imported files as a library of this name, followed by its path.
constexpr std::string_view sources_prefix = "sources:";

/// The programs and shared libraries that a process has mapped, without those that were deleted since.
std::set<fs::path> mapped_code(pid_t process) {
  std::set<fs::path> files;
  std::ifstream maps(fmt::format("/proc/{}/maps", process));
  for (std::string line; std::getline(maps, line);) {
    const std::size_t start = line.find(" /");
    if (start != std::string::npos && line.find(" r-xp ") < start && !line.ends_with(" (deleted)"))
      files.insert(line.substr(start + 1));
  }
  return files;
}

/// Whether the file belongs to a commit that opgate has built, other than the one at `top`.
bool is_of_other_cached_tree(const fs::path& file, const fs::path& top) {
  const std::size_t cache = file.native().rfind("/.opgate/checkouts/");
  return cache != std::string::npos && !(is_inside(file, top) && cache < top.native().size());
}

}  // namespace

Member::Member(const Checkout& checkout, Target target, Duty duty, std::string role)
    : checkout_(checkout),
      target_(target),
      duty_(duty),
      role_(std::move(role)),
      providers_(provider_files(checkout, target.kind)) {}

void Member::launch(bool allow_cupti) {
  const bool uses_device = duty_ != Duty::catalog;
  process_.reset();
  arena_bytes = 0;
  process_ =
      std::make_unique<WorkerProcess>(worker_program(checkout_, providers_, target_, uses_device), role_);
  // A Python provider may set variables that CUDA reads when it starts, so there the device waits its turn.
  const bool native =
      std::none_of(providers_.begin(), providers_.end(), [](const auto& file) { return file.is_python(); });
  process_->post(protocol::Hello{target_.kind, uses_device && native});
  for (const ProviderFile& file : providers_) process_->post(protocol::LoadProvider{file.name, file.path});
  process_->post(protocol::ListCatalog{});
  if (uses_device)
    process_->post(protocol::OpenDevice{duty_ == Duty::side, allow_cupti, checkout_.suite.record_env});
}

void Member::greet() {
  constexpr Patience loading{300, "compile_timeout"};
  const std::string whose = checkout_.head_top.empty() ? "" : "in the base, ";
  std::string step = "the worker cannot start";
  try {
    process_->await<protocol::Hello>(housekeeping);
    for (const ProviderFile& file : providers_) {
      step = fmt::format("the provider '{}' ({})", file.name, display_path(file.path));
      process_->await<protocol::LoadProvider>(loading);
    }
    step = checkout_.suite.display_name;
    catalog_ = process_->await<protocol::ListCatalog>(housekeeping);
    step = fmt::format("--device {}", name_of(target_.kind));
    if (duty_ != Duty::catalog) opened_ = process_->await<protocol::OpenDevice>(housekeeping);
  } catch (const WorkerFailure& failure) {
    if (failure.status() == protocol::Status::taken) throw;
    fail("{}{}: {}", whose, step, failure.what());
  }
  // The built-in provider loads last, but its implementations are the defaults.
  std::stable_partition(catalog_.implementations.begin(), catalog_.implementations.end(),
                        [](const auto& info) { return info.provider == suite::built_in_provider; });
  note_libraries(catalog_.libraries);
  std::erase_if(catalog_.libraries,
                [](const auto& entry) { return entry.first.starts_with(sources_prefix); });
  inspect_libraries();
}

void Member::stop() {
  if (process_) process_->kill();
}

void Member::note_libraries(const std::map<std::string, std::string>& libraries) {
  for (const auto& [name, version] : libraries) libraries_[name] = version;
}

const std::string& Member::digest_of(const std::string& provider) {
  if (digests_.empty()) digests_ = provider_digests(providers_, own_libraries_);
  return digests_[provider];
}

void Member::describe(RunInfo& info) {
  for (const auto& [name, version] : libraries_) {
    if (!name.starts_with(sources_prefix)) info.environment.versions[name] = version;
  }
  for (const ProviderFile& file : providers_) {
    const auto sources = libraries_.find(std::string(sources_prefix) + file.path.string());
    const std::string& own = digest_of(file.name);
    info.suite.providers[file.name] = sources != libraries_.end() ? sha256(own + sources->second) : own;
  }
}

void Member::refuse_other_sides_library(const fs::path& file) const {
  if (!checkout_.head_top.empty() && is_own_file(file, checkout_.head_top)) refuse_head_code(checkout_, file);
  const fs::path& base = checkout_.base_top;
  const bool is_bases = !base.empty() && is_own_file(file, base) &&
                        !(is_inside(checkout_.top, base) && is_inside(file, checkout_.top));
  if (is_bases || is_of_other_cached_tree(file, checkout_.top)) {
    fail(
        "{} would load code from another checkout: {}. Each side must use its own, so link by a relative "
        "path.",
        display_path(checkout_.location.file), file.string());
  }
}

void Member::inspect_libraries() {
  if (!alive()) return;
  const bool is_first_look = mapped_files_.empty();
  const std::size_t known = own_libraries_.size();
  for (const fs::path& file : mapped_code(process_->pid())) {
    if (!mapped_files_.insert(file).second || is_inside(file, runtime_folder())) continue;
    refuse_other_sides_library(file);
    if (!checkout_.location.built_in && is_own_file(file, checkout_.top)) own_libraries_.insert(file);
  }
  if (!is_first_look && own_libraries_.size() == known) return;
  digests_.clear();
  if (duty_ != Duty::side) return;
  std::set<fs::path> loaded = own_libraries_;
  loaded.erase(fs::weakly_canonical(providers_.back().path));  // the built-in one is checked by its contents
  refuse_stale_libraries(checkout_, std::move(loaded));
}

}  // namespace opgate::measure
