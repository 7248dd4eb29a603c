// One run of the gate, from the flags of `check` to a verdict. The base's rules judge the change.
#pragma once

#include "audit/review.h"
#include "check_flags.h"

namespace opgate::cli {

class Gate {
 public:
  /// Finds the base, starts the workers and reads both sides' rules. It measures nothing yet.
  explicit Gate(const CheckFlags& flags);

  struct Outcome {
    Result head;
    Verdict verdict;
  };
  Outcome run();

 private:
  [[nodiscard]] std::optional<measure::Checkout> open_base() const;
  void choose_baseline();
  [[nodiscard]] bool machine_differs(const Environment& environment) const;
  bool pair_with_base();
  std::optional<Result> run_base_briefly(const Result& head);
  measure::Measured measure();
  Verdict judge(const measure::Measured& measured);

  const CheckFlags& flags_;
  measure::Options options_;
  measure::Checkout head_;
  Variables base_variables_;
  bool base_is_head_ = false;  ///< the sides differ in their variables alone
  std::optional<audit::Base> base_;
  bool paired_ = false;
  std::unique_ptr<measure::Session> session_;
  std::optional<audit::Review> review_;
  std::optional<Result> baseline_;
  judge::Policy thresholds_;  ///< what the measuring must know of the policy
  std::vector<std::string> notes_;
};

}  // namespace opgate::cli
