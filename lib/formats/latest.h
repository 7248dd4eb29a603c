// A file may hold many commits and devices, and a comparison takes one result a side.
#pragma once

#include "model/result.h"

namespace opgate::formats {

/// The results of the newest commit as one. Entries of one device add their runs to each other; where there
/// are several devices, each id ends in "/device=N". `results` must not be empty. `name` is for the notes.
Result latest_as_one(std::vector<Result> results, std::string_view name);

/// An Error where one is the time of a call and the other that of a gigabyte, or the like.
void require_like_times(const CaseResult& one, const CaseResult& other);

}  // namespace opgate::formats
