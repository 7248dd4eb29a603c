#include "sources/providers/worker_program.h"

#include "support/installation.h"
#include "support/text.h"

namespace opgate::sources {
namespace {

void host_in_python(const Checkout& checkout, Program& program) {
  const fs::path runtime = runtime_folder();
  program.arguments = {python_of(checkout), runtime / "python/opgate/_worker.py",
                       runtime / "libopgate-worker.so"};
  set_import_path(checkout, program);
#ifdef OPGATE_ASAN_RUNTIME
  // A sanitized worker library needs the run time, and what that intercepts, in Python from the start.
  program.variables["LD_PRELOAD"] = OPGATE_ASAN_RUNTIME " libstdc++.so.6";
  program.variables["ASAN_OPTIONS"] += ":detect_leaks=0";
#endif
}

}  // namespace

void set_import_path(const Checkout& checkout, Program& program) {
  std::vector<std::string> folders;
  folders.reserve(checkout.suite.python_path.size() + 3);
  for (const std::string& folder : checkout.suite.python_path) {
    folders.push_back((checkout.location.folder / folder).lexically_normal());
  }
  folders.insert(folders.end(), {checkout.location.folder, checkout.top});
  if (fs::is_directory(checkout.top / "src")) folders.push_back(checkout.top / "src");
  program.variables["OPGATE_IMPORT_PATH"] = join(folders, ":");
  program.variables["OPGATE_CHECKOUT"] = checkout.top;
  if (!checkout.head_top.empty()) program.variables["OPGATE_OTHER_CHECKOUT"] = checkout.head_top;
}

std::string python_of(const Checkout& checkout) {
  constexpr const char* override_name = "OPGATE_PYTHON";
  if (checkout.variables.contains(override_name)) return checkout.variables.at(override_name);
  std::string named = variable(override_name).value_or(checkout.suite.python);
  if (named.empty()) return "python3";
  if (named.find('/') == std::string::npos) return named;
  // A virtual environment is not in git, so a fresh checkout borrows the head's.
  const fs::path own = checkout.location.folder / named;
  return fs::exists(own) || checkout.head_folder.empty() ? own : checkout.head_folder / named;
}

Program worker_program(const Checkout& checkout, const std::vector<ProviderFile>& providers,
                       const Target& target, bool uses_device) {
  Program program{{runtime_folder() / "opgate-worker"}, checkout.location.folder};
  Variables& variables = program.variables;
  if (is_gpu(target.kind) && uses_device) variables["CUDA_VISIBLE_DEVICES"] = visible_device(target);
  for (const auto& [name, value] : checkout.variables) variables[name] = value;
  // OpenBLAS's idle threads spin, and would take cores from the other side.
  if (!variables.contains("OMP_NUM_THREADS")) variables.try_emplace("OPENBLAS_NUM_THREADS", "1");
  if (std::any_of(providers.begin(), providers.end(),
                  [](const ProviderFile& file) { return file.is_python(); })) {
    host_in_python(checkout, program);
  }
  return program;
}

}  // namespace opgate::sources
