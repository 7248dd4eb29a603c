// Joins the shards of one run. A shard that is missing, doubled or of another run is an Error.
#pragma once

#include "model/verdict.h"

namespace opgate::merge {

/// A shard's document, with its file's name for errors.
template <class Document>
struct Part {
  std::string name;
  Document document;
};

Result merge_results(std::vector<Part<Result>> parts);
/// Each case keeps its shard's judgement: only that shard had its base on the same card.
Verdict merge_verdicts(std::vector<Part<Verdict>> parts);

/// The head's result, which a verdict holds whole.
Result head_result(const Verdict& verdict);

}  // namespace opgate::merge
