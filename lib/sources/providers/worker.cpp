#include "sources/providers/worker.h"

#include <algorithm>
#include <fstream>

#include "binary/build_facts.h"
#include "repo/stale_build.h"
#include "repo/tree_files.h"
#include "sources/providers/provider_digest.h"
#include "sources/providers/worker_program.h"
#include "support/digest.h"
#include "support/installation.h"
#include "support/text.h"

namespace opgate::sources {
namespace {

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

std::string title_of(const ProviderFile& file) {
  return fmt::format("the provider '{}' ({})", file.name, display_path(file.path));
}

}  // namespace

Worker::Worker(const Checkout& checkout, Target target, Job job, std::string role)
    : checkout_(checkout),
      target_(target),
      job_(job),
      role_(std::move(role)),
      providers_(provider_files(checkout, target.kind)),
      starter_(worker_starter(checkout, providers_, target, job != Job::catalog)) {}

void Worker::launch(bool allow_cupti) {
  const bool uses_device = job_ != Job::catalog;
  stop();
  dying_ = std::move(process_);
  arena_bytes = 0;
  process_ = std::make_unique<WorkerProcess>(std::bind_front(&WorkerStarter::start, &starter_), role_);
  process_->on_compiling = target_.on_compiling;
  // A Python provider may set variables that CUDA reads when it starts, so there the device waits its turn.
  const bool native =
      std::none_of(providers_.begin(), providers_.end(), [](const auto& file) { return file.is_python(); });
  process_->post(protocol::Hello{target_.kind, uses_device && native});
  for (const ProviderFile& file : providers_) process_->post(protocol::LoadProvider{file.name, file.path});
  process_->post(protocol::ListCatalog{});
  if (uses_device)
    process_->post(protocol::OpenDevice{job_ == Job::side, allow_cupti, checkout_.suite.record_env});
}

void Worker::await_ready() {
  constexpr Timeout loading{300, "compile_timeout"};
  const std::string whose = checkout_.head_top.empty() ? "" : "in the base, ";
  std::string step = "the worker cannot start";
  std::vector<std::string> scripts;  // which Python imports before the worker starts
  for (const ProviderFile& file : providers_) {
    if (file.is_python()) scripts.push_back(title_of(file));
  }
  if (!scripts.empty()) step = join(scripts, " or ");
  try {
    process_->await<protocol::Hello>(loading);
    for (const ProviderFile& file : providers_) {
      step = title_of(file);
      process_->await<protocol::LoadProvider>(loading);
    }
    step = checkout_.suite.display_name;
    catalog_ = process_->await<protocol::ListCatalog>(internal_timeout);
    step = fmt::format("--device {}", name_of(target_.kind));
    if (job_ != Job::catalog) opened_ = process_->await<protocol::OpenDevice>(internal_timeout);
  } catch (const WorkerFailure& failure) {
    if (failure.status() == protocol::Status::taken) throw;
    fail("{}{}: {}", whose, step, failure.what());
  }
  dying_.reset();
  // The built-in provider loads last, but its implementations are the defaults.
  std::stable_partition(catalog_.implementations.begin(), catalog_.implementations.end(),
                        [](const auto& info) { return info.provider == built_in_provider; });
  note_libraries(catalog_.libraries, catalog_.imports_digest);
  inspect_libraries();
}

void Worker::stop() {
  if (process_) process_->kill();
}

void Worker::note_libraries(const std::map<std::string, std::string>& versions,
                            const std::string& imports_digest) {
  for (const auto& [name, version] : versions) libraries_[name] = version;
  if (!imports_digest.empty()) imports_digest_ = imports_digest;
}

const std::string& Worker::digest_of(const std::string& provider) {
  if (digests_.empty()) digests_ = provider_digests(providers_, own_libraries_);
  return digests_[provider];
}

std::string Worker::code_digest(const std::string& provider) {
  return digest_of(provider) + imports_digest_;
}

void Worker::describe(RunInfo& info) {
  for (const auto& [name, version] : libraries_) info.environment.versions[name] = version;
  for (const ProviderFile& file : providers_) {
    const std::string& own = digest_of(file.name);
    info.suite.providers[file.name] = file.is_python() ? sha256(own + imports_digest_) : own;
    if (!file.is_python()) info.suite.builds[file.name] = binary::build_facts(file.path, checkout_.top);
  }
}

void Worker::refuse_other_sides_library(const fs::path& file) const {
  if (!checkout_.head_top.empty() && repo::is_own_file(file, checkout_.head_top))
    refuse_head_code(checkout_, file);
  const fs::path& base = checkout_.base_top;
  const bool is_bases = !base.empty() && repo::is_own_file(file, base) &&
                        !(is_inside(checkout_.top, base) && is_inside(file, checkout_.top));
  if (is_bases || is_of_other_cached_tree(file, checkout_.top)) {
    fail(
        "{} would load code from another checkout: {}. Each side must use its own, so link by a relative "
        "path.",
        display_path(checkout_.location.file), file.string());
  }
}

void Worker::inspect_libraries() {
  if (!alive()) return;
  const bool is_first_look = mapped_files_.empty();
  const std::size_t known = own_libraries_.size();
  for (const fs::path& file : mapped_code(process_->pid())) {
    if (!mapped_files_.insert(file).second || is_inside(file, runtime_folder())) continue;
    refuse_other_sides_library(file);
    if (!checkout_.location.built_in && repo::is_own_file(file, checkout_.top)) own_libraries_.insert(file);
  }
  if (!is_first_look && own_libraries_.size() == known) return;
  digests_.clear();
  if (job_ != Job::side) return;
  std::set<fs::path> loaded = own_libraries_;
  loaded.erase(fs::weakly_canonical(providers_.back().path));  // the built-in one is checked by its contents
  refuse_stale_libraries(checkout_, std::move(loaded));
}

}  // namespace opgate::sources
