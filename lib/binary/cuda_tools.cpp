#include "binary/cuda_tools.h"

#include <unistd.h>

#include <charconv>
#include <fstream>
#include <future>
#include <set>
#include <thread>

#include "binary/elf_file.h"
#include "binary/ptx.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/process.h"
#include "support/text.h"

namespace opgate::binary {
namespace {

std::string run_tool(const Program& program) {
  ProgramOutput output = run_program(program);
  if (output.exit_code != 0) fail("{} failed: {}", program.arguments.front(), trim(output.err));
  return std::move(output.out);
}

std::vector<std::string> folders_of_wheels(const std::string& python) {
  constexpr const char* script = "import sys; print(*sys.path, sep=chr(10))";
  std::vector<std::string> folders;
  // Through the shell, so that a missing interpreter is no more than an empty list.
  for (const std::string& site :
       split(run_program({{"/bin/sh", "-c", R"("$0" -c "$1")", python, script}}).out, '\n')) {
    for (const char* inside : {"/nvidia/cu13/bin", "/triton/backends/nvidia/bin"})
      folders.push_back(site + inside);
  }
  return folders;
}

std::optional<std::size_t> hexadecimal_at(std::string_view text) {
  std::size_t value = 0;
  return std::from_chars(text.data(), text.data() + text.size(), value, 16).ec == std::errc()
             ? std::optional(value)
             : std::nullopt;
}

/// Such as "@P0 BRA 0x1a40", in a kernel that starts at `start` of the file.
std::string with_own_target(std::string instruction, std::size_t start) {
  const auto has = [&](const char* opcode) { return instruction.find(opcode) != std::string::npos; };
  const std::size_t at = instruction.rfind("0x");
  if (at == std::string::npos ||
      std::ranges::none_of(std::array{"BRA", "BSSY", "CALL.REL", "RET.REL", "LEPC", "WARPSYNC.COLL"}, has))
    return instruction;
  const std::size_t target = hexadecimal_at(std::string_view(instruction).substr(at + 2)).value_or(0);
  return target < start ? instruction
                        : instruction.replace(at, std::string::npos, fmt::format("{:#x}", target - start));
}

/// Kernels of one architecture, end to end in one file, since nvdisasm takes half a second to start.
void disassemble_batch(const fs::path& tool,
                       const std::vector<std::pair<const Kernel*, std::vector<std::string>*>>& batch) {
  const TemporaryFolder folder;
  std::string code;
  std::map<std::size_t, std::vector<std::string>*> by_start;
  for (const auto& [kernel, lines] : batch) {
    by_start[code.size()] = lines;
    code += kernel->code;
  }
  if (!(std::ofstream(folder.path() / "code", std::ios::binary) << code << std::flush))
    fail_errno("cannot write to " + folder.path().string());
  constexpr int first_with_own_instructions = 90;  // its "a" variant reads the plain one's code too
  const int architecture = batch.front().first->architecture;
  const std::string name =
      fmt::format("SM{}{}", architecture, architecture >= first_with_own_instructions ? "a" : "");
  for (const std::string& line :
       split(run_tool({{tool, "--binary", name, "--no-dataflow", folder.path() / "code"}}), '\n')) {
    const std::string_view text = trim(line);
    const std::size_t end = text.find("*/");
    const auto address = text.starts_with("/*") ? hexadecimal_at(text.substr(2)) : std::nullopt;
    if (!address || end == std::string_view::npos) continue;
    const auto [start, lines] = *std::prev(by_start.upper_bound(*address));
    const std::string instruction(trim(text.substr(end + 2, text.find(';') - end - 2)));
    if (instruction != "NOP") lines->push_back(with_own_target(instruction, start));
  }
}

}  // namespace

fs::path find_cuda_tool(const std::string& name, const std::string& python) {
  std::vector<std::string> folders = split(variable("PATH").value_or(""), ':');
  folders.push_back(first_variable({"CUDA_HOME", "CUDA_PATH"}).value_or("/usr/local/cuda") + "/bin");
  for (const bool in_wheels : {false, true}) {
    for (const fs::path folder : in_wheels ? folders_of_wheels(python) : folders) {
      if (access((folder / name).c_str(), X_OK) == 0) return fs::absolute(folder / name);
    }
  }
  fail(
      "{0} is not on the PATH, in the CUDA Toolkit or in a wheel of {1}. Install it with: pip install "
      "nvidia-cuda-{0}",
      name, python);
}

bool has_gpu_code(const fs::path& file) {
  // Triton keeps the PTX beside the cubin that it has made of it.
  if (file.extension() == ".ptx") return !fs::exists(fs::path(file).replace_extension(".cubin"));
  constexpr std::string_view fat_binary = "\x50\xed\x55\xba";
  std::string start(sizeof(Elf64_Ehdr), '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  if (start.starts_with("!<thin>"))
    fail("{} is a thin archive, which holds no code. Name its object files' folder, or a library.",
         display_path(file));
  if (const auto header = record_at<Elf64_Ehdr>(start, 0);
      start.starts_with(ELFMAG) && header.e_ident[EI_CLASS] == ELFCLASS64 &&
      header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr) > fs::file_size(file))
    fail("{} is cut short. Build it again.", display_path(file));
  if (start.starts_with(fat_binary) ||
      (start.starts_with(ELFMAG) && record_at<Elf64_Ehdr>(start, 0).e_machine == EM_CUDA))
    return true;
  if (!start.starts_with(ELFMAG) && !start.starts_with("!<arch>")) return false;
  const std::string bytes = read_bytes(file, static_cast<std::int64_t>(fs::file_size(file)));
  if (start.starts_with("!")) return bytes.find(".nvFatBinSegment") != std::string::npos;
  const ElfFile elf(bytes);
  return elf.sections.contains(".nv_fatbin") || elf.sections.contains("__nv_relfatbin");
}

std::vector<LinkedKernel> kernels_in_file(const fs::path& file, const std::string& python) {
  if (file.extension() == ".ptx") return ptx_kernels_in(read_bytes(file));
  std::vector<LinkedKernel> kernels =
      linked_kernels_in(read_bytes(file, static_cast<std::int64_t>(fs::file_size(file))));
  if (!kernels.empty()) return kernels;
  const fs::path tool = find_cuda_tool("cuobjdump", python);
  const auto extract = [&](const char* flag, const auto& read) {
    const TemporaryFolder folder;
    const ProgramOutput output = run_program({{tool, flag, "all", fs::absolute(file)}, folder.path()});
    if (output.exit_code != 0 &&
        !passes_filters({"*No * file found*", "*does not contain device code*"}, output.err))
      fail("cuobjdump cannot read {}: {}", display_path(file), trim(output.err));
    std::vector<LinkedKernel> found;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder.path()))
      append(found, read(read_bytes(entry.path())));
    return found;
  };
  kernels = extract("--extract-elf", linked_kernels_in);
  // PTX for an architecture that has no machine code is what such a card runs.
  std::set<std::pair<std::string, int>> compiled;
  for (const LinkedKernel& one : kernels)
    compiled.emplace(demangled_name(one.kernel.symbol), one.kernel.architecture);
  for (LinkedKernel& one : extract("--extract-ptx", ptx_kernels_in)) {
    if (!compiled.contains({demangled_name(one.kernel.symbol), one.kernel.architecture}))
      kernels.push_back(std::move(one));
  }
  return kernels;
}

std::vector<std::vector<std::string>> disassemble(const std::vector<const Kernel*>& kernels,
                                                  const std::string& python) {
  std::vector<std::vector<std::string>> listings(kernels.size());
  if (kernels.empty()) return listings;
  const fs::path tool = find_cuda_tool("nvdisasm", python);
  constexpr std::size_t bytes_a_job = 200'000;  // as much as it reads in the time that it takes to start
  std::size_t bytes = 0;
  for (const Kernel* kernel : kernels) bytes += kernel->code.size();
  const std::size_t jobs =
      std::min<std::size_t>(bytes / bytes_a_job + 1, std::max(1U, std::thread::hardware_concurrency()));
  std::map<std::pair<int, std::size_t>, std::vector<std::pair<const Kernel*, std::vector<std::string>*>>>
      batches;
  for (std::size_t i = 0; i < kernels.size(); ++i)
    batches[{kernels[i]->architecture, i % jobs}].emplace_back(kernels[i], &listings[i]);
  std::vector<std::future<void>> running;
  running.reserve(batches.size());
  for (const auto& [key, batch] : batches)
    running.push_back(std::async(std::launch::async, disassemble_batch, tool, batch));
  for (std::future<void>& job : running) job.get();
  return listings;
}

}  // namespace opgate::binary
