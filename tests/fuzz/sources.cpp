// The audit's search for tolerances in source code.
#include "target.h"
#include "tolerances/compare.h"

namespace opgate::fuzz {
namespace {

/// A form feed parts the file before a change from the file after it.
void fuzz_source(const std::string& bytes) {
  static const tolerances::Patterns patterns({"-min_psnr", "CHECK_CLOSE(3)"});
  const std::string before = bytes.substr(0, bytes.find('\f'));
  const std::string after = bytes.substr(before.size());
  for (const char* path : {"test.py", "test.cpp", "test.rs"}) {
    tolerances::source_changes({{path, before, after}}, patterns);
    require(tolerances::source_changes({{path, before, before}}, patterns).empty(),
            "the same code is no change");
  }
}

const Target source_target("source", fuzz_source);

}  // namespace
}  // namespace opgate::fuzz
