// Under libFuzzer, OPGATE_FUZZ_TARGET names the target. Without it, `fuzz SEEDS` runs each on its seeds.
#include <cstdio>
#include <cstdlib>

#include "support/error.h"
#include "support/files.h"
#include "target.h"

namespace opgate::fuzz {

std::map<std::string, Function>& targets() {
  static std::map<std::string, Function> all;
  return all;
}

void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "It is not true that %s.\n", claim);
  std::abort();
}

namespace {

bool accepts(Function target, const std::string& bytes) {
  try {
    target(bytes);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace
}  // namespace opgate::fuzz

#ifdef OPGATE_FUZZ

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace opgate::fuzz;
  static const char* const name = std::getenv("OPGATE_FUZZ_TARGET");
  require(name != nullptr && targets().contains(name), "OPGATE_FUZZ_TARGET names a target");
  accepts(targets().at(name), std::string(data, size));
  return 0;
}

#else

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): an escape is the finding
  using namespace opgate;
  fuzz::require(argc == 2, "the one argument is the folder of seeds");
  for (const auto& [name, target] : fuzz::targets()) {
    int accepted = 0;
    for (const fs::path& seed : fs::directory_iterator(fs::path(argv[1]) / name)) {
      std::fprintf(stderr, "%s\n", seed.c_str());
      accepted += fuzz::accepts(target, read_bytes(seed)) ? 1 : 0;
    }
    fuzz::require(accepted > 0, "the target accepts one of its seeds, to start from");
  }
}

#endif
