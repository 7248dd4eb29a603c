// Makes the inputs, and checks what a call leaves behind.
#pragma once

#include "support/files.h"
#include "worker/inputs.h"
#include "worker/output_check.h"
#include "worker/own_comparison.h"
#include "worker/unsampled_rows.h"

namespace opgate::worker {

class Referee {
 public:
  Referee(Registry& registry, Backend& backend)
      : registry_(registry),
        backend_(backend),
        reference_(registry, backend),
        second_reference_(registry, backend),
        output_check_(backend),
        unsampled_rows_(backend),
        words_(backend),
        tallies_(backend) {}

  void stage(const Memory& arena, const protocol::Staging& staging);
  void prepare(const protocol::Trial& trial);
  protocol::Inspection inspect(const protocol::Inspect& request);
  std::map<std::string, Leniency> leniencies();
  /// Saves the inputs, the outputs and the reference as .npy files.
  void dump(const fs::path& folder);
  /// Lets go of the arena and of the reference's memory.
  void release();

 private:
  void set_guards() const;
  void fill_inputs();
  std::optional<double> measure_inputs();
  /// Adds the faults of guard bands and inputs, and the outputs' digest.
  void check_integrity(protocol::Inspection& inspection);
  void compare_outputs(protocol::Poison poison, protocol::Inspection& inspection);
  void compute_second_reference(const RowsByTensor& rows);
  OwnComparison own_comparison();

  Registry& registry_;
  Backend& backend_;
  Reference reference_;
  Reference second_reference_;  ///< of the rows that UnsampledRows suspects
  OutputCheck output_check_;
  UnsampledRows unsampled_rows_;
  Counters<std::uint64_t> words_;
  Counters<Tally> tallies_;
  std::unique_ptr<Stage> stage_;

  protocol::Trial trial_;
  bool has_compared_ = false;  ///< on these inputs
  /// The last comparison on these inputs. The same bits need no second one.
  std::optional<std::pair<protocol::Poison, protocol::Inspection>> compared_;
  Problem problem_;  ///< the trial's
  std::optional<Plan> plan_;
  std::vector<std::uint64_t> input_digests_;
  FixedInputs fixed_inputs_;
  std::optional<double> input_scale_;  ///< of the first seed alone
};

}  // namespace opgate::worker
