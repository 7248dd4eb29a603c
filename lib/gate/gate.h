// One run of the gate, from a checkout to a verdict. The base's rules judge the change.
#pragma once

#include "audit/review.h"
#include "measure/session.h"

namespace opgate::gate {

struct Request {
  measure::Checkout head;
  std::optional<std::string> base;  ///< a git ref or a folder; by default the pull request's base
  bool paired = false;
  Variables base_variables;
  std::optional<std::string> harness_from;
  std::optional<fs::path> baseline;  ///< in place of the device's own
  Selection selection;
  measure::Options options;
  fs::path database;
  std::optional<std::string> pull_request;  ///< in place of the one that CI's variables name
  /// The command that repeats the run, given the commit of a base that CI's variables chose, if any.
  std::function<std::string(const std::optional<std::string>&)> command;
  std::function<void(const std::string&)> tell;
};

class Gate {
 public:
  /// Finds the base, starts the workers and reads both sides' rules. It measures nothing yet.
  explicit Gate(Request request);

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
  Result run_base_briefly(const Result& head);
  measure::Measured measure();
  judge::Policy policy_for(Mode mode, const Result& head, const Result* base_run);
  Verdict judge_beside_base(const measure::Measured& measured);
  Verdict judge_against_baseline(const measure::Measured& measured);

  Request request_;
  bool base_is_head_ = false;  ///< the sides differ in their variables alone
  std::optional<repo::Base> base_;
  bool paired_ = false;
  std::unique_ptr<measure::Session> session_;
  std::optional<audit::Review> review_;
  std::vector<Case> listed_;  ///< the head's cases
  std::optional<Result> baseline_;
  judge::Policy thresholds_;  ///< what the measuring must know of the policy
  std::vector<std::string> notes_;
};

}  // namespace opgate::gate
