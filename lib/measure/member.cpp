#include "measure/member.h"

#include <algorithm>
#include <fstream>

#include "measure/worker_program.h"
#include "support/digest.h"
#include "support/installation.h"

namespace opgate::measure {
namespace {

/// Python reports a digest of a provider's imported files as a library of this name, followed by its path.
constexpr std::string_view sources_prefix = "sources:";

/// Installed packages may lie in the head's tree, in a virtual environment, and are not its code.
bool is_installed_library(const fs::path& file) {
  if (is_inside(file, runtime_folder())) return true;
  for (fs::path folder = file.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / "pyvenv.cfg") || fs::exists(folder / "conda-meta")) return true;
  }
  return false;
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
  refuse_head_libraries();
}

void Member::stop() {
  if (process_) process_->kill();
}

void Member::note_libraries(const std::map<std::string, std::string>& libraries) {
  for (const auto& [name, version] : libraries) libraries_[name] = version;
}

const std::string& Member::digest_of(const std::string& provider) {
  std::string& digest = digests_[provider];
  for (const ProviderFile& file : providers_) {
    if (file.name == provider && digest.empty()) digest = sha256_of_file(file.path);
  }
  return digest;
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

void Member::refuse_head_libraries() const {
  if (checkout_.head_top.empty() || !alive()) return;
  std::ifstream maps(fmt::format("/proc/{}/maps", process_->pid()));
  const std::string head = checkout_.head_top.string() + "/";
  for (std::string line; std::getline(maps, line);) {
    const std::size_t start = line.find(" " + head);
    if (start == std::string::npos || line.find(" r-xp ") == std::string::npos) continue;
    const fs::path file = line.substr(start + 1);
    if (!is_installed_library(file)) refuse_head_code(checkout_, file);
  }
}

}  // namespace opgate::measure
