// A worker with one checkout's providers loaded, which can be started again when it dies.
#pragma once

#include <set>

#include "repo/checkout.h"
#include "sources/target.h"
#include "sources/worker_process.h"
#include "sources/worker_starter.h"

namespace opgate::sources {

/// For what is opgate's own work, and takes seconds at the worst.
inline constexpr Timeout internal_timeout{120, "compile_timeout"};

class Worker {
 public:
  enum class Job { catalog, referee, side };
  Worker(const Checkout& checkout, Target target, Job job, std::string role);

  /// Starts the process, and sends it all that it needs to get ready.
  void launch(bool allow_cupti);
  /// Waits until it is ready. An Error names the provider or the device that was at fault.
  void await_ready();
  /// Kills it without waiting.
  void stop();
  /// Kills it, and waits until the device is free of it.
  void reap() {
    process_.reset();
    dying_.reset();
  }

  [[nodiscard]] bool alive() const { return process_ && process_->alive(); }
  [[nodiscard]] WorkerProcess& process() const { return *process_; }
  [[nodiscard]] const Checkout& checkout() const { return checkout_; }
  [[nodiscard]] const std::vector<ProviderFile>& providers() const { return providers_; }
  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  [[nodiscard]] const protocol::Opened& opened() const { return opened_; }
  /// The versions of the libraries in use, and a digest of each provider.
  void describe(RunInfo& info);
  [[nodiscard]] const std::string& digest_of(const std::string& provider);
  /// That, with the modules that Python has imported from the checkout.
  std::string code_digest(const std::string& provider);
  void note_libraries(const std::map<std::string, std::string>& versions, const std::string& imports_digest);
  /// Notes the checkout's libraries that the process has loaded, some of which only a call loads. An Error
  /// where one is out of date, or comes from the other side's tree.
  void inspect_libraries();

  std::int64_t arena_bytes = 0;  ///< that the process has mapped or allocated

 private:
  void refuse_other_sides_library(const fs::path& file) const;

  const Checkout& checkout_;
  Target target_;
  Job job_;
  std::string role_;
  std::vector<ProviderFile> providers_;
  WorkerStarter starter_;
  std::unique_ptr<WorkerProcess> process_;
  std::unique_ptr<WorkerProcess> dying_;  ///< the one before, until this one is ready
  Catalog catalog_;
  protocol::Opened opened_;
  std::map<std::string, std::string> libraries_;
  std::string imports_digest_;
  std::set<fs::path> mapped_files_;
  std::set<fs::path> own_libraries_;  ///< those of them that are the checkout's
  std::map<std::string, std::string> digests_;
};

}  // namespace opgate::sources
