#include "command.h"
#include "output.h"
#include "scaffold/project.h"
#include "support/error.h"

namespace opgate::cli::init_command {
namespace {

struct Flags {
  bool cuda = false;
  bool cpp = false;
  bool python = false;
  std::optional<std::string> folder;

  [[nodiscard]] scaffold::Language language() const {
    if (int{cuda} + int{cpp} + int{python} != 1) {
      fail("init needs exactly one of --cuda, --cpp and --python (which is also for Triton and PyTorch).");
    }
    if (cuda) return scaffold::Language::cuda;
    return cpp ? scaffold::Language::cpp : scaffold::Language::python;
  }
};

ExitCode run(const Flags& flags) {
  const scaffold::Project project = scaffold::create_project(flags.language(), flags.folder.value_or("."));
  std::string text = project.written.empty() ? "The project is there already.\n" : "Wrote:\n";
  for (const fs::path& file : project.written) text += fmt::format("  {}\n", display_path(file));
  text += "\nFor a first verdict:\n";
  for (const std::string& command : project.next_commands) text += fmt::format("  {}\n", command);
  print(text);
  return ExitCode::pass;
}

void define(const Command& command) {
  auto& flags = command.state<Flags>();
  command.flag("--cuda", flags.cuda, "A CUDA kernel, built with CMake");
  command.flag("--cpp", flags.cpp, "A C++ kernel for the CPU, built with CMake");
  command.flag("--python", flags.python, "A NumPy kernel, as a start for PyTorch and Triton too");
  command.option("folder", flags.folder, "DIR", "Where to write it (default: the current folder)");
  command.example("opgate init --python", "Starts a project in this folder.");
  command.example("opgate init --cuda gate",
                  "Adds the folder gate/ to a library that has a CMakeLists.txt already.");
  command.action([&flags] { return run(flags); });
}

const Registration registration(Group::setup, "init",
                                "Write a small working project: a kernel, a suite and a CI workflow", define);

}  // namespace
}  // namespace opgate::cli::init_command
