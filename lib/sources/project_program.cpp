#include "sources/project_program.h"

#include "support/digest.h"
#include "support/installation.h"
#include "support/text.h"

namespace opgate::sources {
namespace {

std::string import_path(const Checkout& checkout) {
  std::vector<std::string> folders;
  folders.reserve(checkout.suite.python_path.size() + 3);
  for (const std::string& folder : checkout.suite.python_path) {
    folders.push_back((checkout.location.folder / folder).lexically_normal());
  }
  folders.insert(folders.end(), {checkout.location.folder, checkout.top});
  if (fs::is_directory(checkout.top / "src")) folders.push_back(checkout.top / "src");
  return join(folders, ":");
}

bool is_installed(fs::path path, const fs::path& top) {
  for (; path != top && path.has_relative_path(); path = path.parent_path()) {
    if (fs::exists(path / "pyvenv.cfg") || fs::exists(path / "conda-meta")) return true;
  }
  return false;
}

void put_first(std::string& list, const std::string& folders) {
  list = folders + (list.empty() ? "" : ":" + list);
}

}  // namespace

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

void prepare_python(const Checkout& checkout, Program& program) {
  program.variables["OPGATE_IMPORT_PATH"] = import_path(checkout);
  program.variables["OPGATE_CHECKOUT"] = checkout.top;
  if (!checkout.head_top.empty()) program.variables["OPGATE_OTHER_CHECKOUT"] = checkout.head_top;
  if (checkout.has_heads_python) program.variables["OPGATE_SHARES_PYTHON"] = "1";
#ifdef OPGATE_ASAN_RUNTIME
  // A sanitized worker library needs the run time, and what that intercepts, in Python from the start.
  program.variables["LD_PRELOAD"] = OPGATE_ASAN_RUNTIME " libstdc++.so.6";
  program.variables["ASAN_OPTIONS"] += ":detect_leaks=0";
#endif
}

std::string in_own_tree(const Checkout& checkout, std::string text) {
  const std::string head = checkout.head_top;
  if (head.empty()) return text;
  for (std::size_t at = 0; (at = text.find(head, at)) != std::string::npos; ++at) {
    const std::size_t end = std::min(text.find_first_of(": \t\n'\";", at + head.size()), text.size());
    const fs::path path = text.substr(at, end - at);
    // What is installed in the head's tree, such as a virtual environment, serves both sides.
    if (!is_inside(path, head) || (is_inside(path, checkout.top) && is_inside(checkout.top, head))) continue;
    if (is_installed(path, head)) continue;
    text.replace(at, head.size(), checkout.top);
    at += checkout.top.native().size() - 1;
  }
  return text;
}

Program own_program_in(const Checkout& checkout, const suite::OwnTable& table, const Target& target) {
  Program program{.folder = checkout.location.folder, .is_worker = true};
  Variables& variables = program.variables;
  for (const char* name : {"PATH", "LD_LIBRARY_PATH", "PYTHONPATH"}) {
    if (variables.contains(name)) variables[name] = in_own_tree(checkout, variables[name]);
  }
  if (is_gpu(target.kind)) variables["OPGATE_CODE_FOLDER"] = target.code_folder;
  variables["PWD"] = program.folder;
  variables["PYTHONHASHSEED"] = "0";
  variables.try_emplace("MPLBACKEND", "Agg");  // a plot's window would wait for a person
  for (const Variables* more : {&checkout.suite.variables, &table.variables}) {
    for (const auto& [name, value] : *more) variables[name] = in_own_tree(checkout, value);
  }
  variables["CUDA_VISIBLE_DEVICES"] = is_gpu(target.kind) ? visible_device(target) : "";
  for (const auto& [name, value] : checkout.variables) variables[name] = value;
  put_first(variables["PYTHONPATH"], import_path(checkout));
  return program;
}

std::string editable_installs_in(const Checkout& checkout) {
  if (checkout.head_top.empty()) return {};
  constexpr const char* script =
      "import os, sys\n"
      "finders = [module for name, module in sys.modules.items() if name.startswith('__editable__')]\n"
      "packages = [path for module in finders for path in getattr(module, 'MAPPING', {}).values()]\n"
      "print(*sys.path, *map(os.path.dirname, packages), sep=chr(10))";
  std::vector<std::string> folders;
  // Through the shell, so that a missing interpreter is no more than an empty list.
  for (const std::string& folder :
       split(run_program({{"/bin/sh", "-c", R"("$0" -c "$1")", python_of(checkout), script}}).out, '\n')) {
    if (std::string own = in_own_tree(checkout, folder); own != folder) folders.push_back(std::move(own));
  }
  return join(folders, ":");
}

Program python_host(const Checkout& checkout, const suite::OwnTable& table, const Target& target,
                    const std::string& module, Json request, const fs::path& folder) {
  const fs::path file = folder / (random_id() + ".json");
  request["on_gpu"] = is_gpu(target.kind);
  request["allow_cupti"] = target.allow_cupti;
  request["head_folder"] = checkout.head_folder.string();
  write_atomically(file, compact_json(request));
  // pytest looks upwards for its settings, and from a cached base it would reach the head's.
  if (checkout.lease) write_atomically(checkout.top.parent_path().parent_path() / "pytest.ini", "[pytest]\n");
  Program program = own_program_in(checkout, table, target);
  program.arguments = {python_of(checkout), runtime_folder() / "python/opgate/_start.py", module, file};
  put_first(program.variables["PYTHONPATH"], runtime_folder() / "python");
  prepare_python(checkout, program);
  return program;
}

}  // namespace opgate::sources
