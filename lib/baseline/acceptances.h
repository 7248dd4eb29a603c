// Which [[accept]] tables count. One counts in the change that adds it; after that, only against the cases of
// a stored baseline that are older than it.
#pragma once

#include "baseline/snapshot.h"

namespace opgate::baseline {

/// A hash that identifies an acceptance, whatever its line and the spacing or punctuation of its reason.
std::string digest_of(const Acceptance& acceptance);
/// The digests of the acceptances that name a case. A baseline stores them, to mark them as used up.
std::vector<std::string> digests_for_case(const std::vector<Acceptance>& acceptances, std::string_view id);

/// Those of `after` that `before` lacks.
std::vector<Acceptance> added_acceptances(const std::vector<Acceptance>& before,
                                          std::vector<Acceptance> after);

/// Those of `acceptances` that came after a case of the named baseline was last recorded, each once for every
/// such case, with its exact id; a renamed case has it under both. History up to `commit` is consulted too,
/// unless that is empty.
std::vector<Acceptance> newer_than_baseline(SnapshotReader& snapshots, const std::string& commit,
                                            const Snapshot& snapshot, const std::string& baseline,
                                            const std::vector<Acceptance>& acceptances);

}  // namespace opgate::baseline
