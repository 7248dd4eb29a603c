#pragma once

#include "sources/providers/error_pool.h"
#include "sources/target.h"

namespace opgate::sources {

/// One side's part in a run that is under way. It cannot be judged: `finished` makes the result.
struct SideRun {
  SideRun(Side which, std::size_t worker_index, Case from);

  Side side;
  std::size_t worker;  ///< its index in the group
  Case spec;           ///< with `tuned` replaced by its choice
  CaseStatus status = CaseStatus::ok;
  std::string message;  ///< why it ended

  std::optional<ImplementationInfo> implementation;  ///< empty until it is described
  protocol::Description description;
  bool python = false;
  bool used = false;  ///< its process has had a request for this case
  bool set_up = false;
  double set_up_s = 0;        ///< with the first call
  bool has_compiled = false;  ///< Triton's cache lacked a kernel
  std::string hint;           ///< for its autotuner

  std::int64_t calls = 0;        ///< since set-up; each was checked
  double call_ns = 0;            ///< the wall time of its quickest call
  std::uint64_t digest = 0;      ///< of its outputs on the present inputs, as the referee checked them
  std::vector<Launch> launches;  ///< the totals of `timed_calls`
  double timed_calls = 0;
  std::string reported_kernel;
  std::string config;
  bool config_names_code = false;  ///< it is Triton's or Inductor's
  std::optional<std::int64_t> peak_memory;

  std::vector<Fault> faults;
  ErrorPool errors;
  /// Under its own definition of the operator, where the referee has the other side's.
  std::optional<ErrorPool> own_errors;
  std::map<std::string, Leniency> leniencies;  ///< by output
  bool errors_complete = false;                ///< every seed and probe has run
  bool held_to_base = false;

  [[nodiscard]] bool running() const { return status == CaseStatus::ok; }
  void end(CaseStatus how, std::string cause);
  /// The first of each kind says all that a reader needs.
  void add_faults(const std::vector<Fault>& found);
  /// Whether a call has had a fault, or broken a limit.
  [[nodiscard]] bool went_wrong() const;
  [[nodiscard]] CaseResult finished() const;
};

}  // namespace opgate::sources
