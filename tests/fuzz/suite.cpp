#include <set>

#include "suite/example.h"
#include "support/encoding.h"
#include "target.h"

namespace opgate::fuzz {
namespace {

void fuzz_suite(const std::string& bytes) {
  const suite::Suite parsed = suite::parse(decode_text(bytes, "input"), "input");
  std::set<std::string> ids;
  for (const Case& c : suite::expand_leniently(parsed, suite::example_catalog(), DeviceKind::cpu)) {
    require(ids.insert(c.id).second, "no two cases have one id");
    require(suite::line_of(parsed, c, "tolerance.rel_l2") > 0, "a case has a line");
    suite::current_id(parsed.renamed, c.id);
  }
  suite::expand(parsed, suite::example_catalog(), DeviceKind::cpu);
}

const Target suite_target("suite", fuzz_suite);

}  // namespace
}  // namespace opgate::fuzz
