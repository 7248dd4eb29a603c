// From a [[case]] table to its problems, as an operator declares them.
#pragma once

#include "model/catalog.h"
#include "suite/case_tables.h"

namespace opgate::suite {

/// Where the table and the catalog disagree.
struct Mismatch {
  int line = 0;
  std::string problem;
};

/// The first way in which the table asks for what the operator does not have.
std::optional<Mismatch> find_mismatch(const CaseTable& table, const OperatorInfo& info);

/// The product of the table's shapes, options and inputs. Parameters that `info` does not know keep the order
/// in which they are written.
std::vector<Problem> problems_of(const CaseTable& table, const OperatorInfo& info, const std::string& dtype);

}  // namespace opgate::suite
