// One run as the history keeps it: a result, with one more member, "history", for what is known beyond it.
#pragma once

#include "model/verdict.h"

namespace opgate::history {

/// What a verdict adds to its head's result. An accepted finding carries its reason.
struct Judgement {
  Outcome outcome = Outcome::undecided;
  Mode mode = Mode::stored;
  std::string base_commit;
  std::vector<std::string> notes;
  std::vector<Finding> findings;
};
Judgement judgement_of(const Verdict& verdict);

struct Entry {
  Result result;
  std::optional<Judgement> judgement;
  /// Microseconds since 1970. It keeps runs that have no commit or date in the order of their recording.
  std::int64_t recorded_us = 0;
};

std::string entry_text(const Entry& entry);
/// The same document, laid out for reading.
std::string pretty_entry_text(const Entry& entry);
Entry parse_entry(std::string_view text, std::string_view name);

/// The result's own id or, where it has none, a digest of what it holds.
std::string run_id_of(const Result& result);

}  // namespace opgate::history
