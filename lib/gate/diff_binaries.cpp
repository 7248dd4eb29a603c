#include "gate/diff_binaries.h"

#include <set>
#include <utility>

#include "binary/cuda_tools.h"
#include "binary/instruction_mix.h"
#include "explain/kernel_facts.h"
#include "repo/describe_source.h"
#include "support/dates.h"
#include "support/digest.h"
#include "support/error.h"
#include "support/installation.h"
#include "support/json.h"
#include "support/lists.h"
#include "support/process.h"
#include "support/text.h"

namespace opgate::gate {
namespace {

struct Variant : binary::LinkedKernel {
  std::string settings;  ///< Triton's, which tell which variants correspond

  [[nodiscard]] std::string identity() const {
    return fmt::format("{} {} {} {} {}", variables->digest, kernel.hash(), kernel.shared_bytes,
                       launch_attributes, join(references, " "));
  }
};

/// By name with its parameters, and architecture; then by identity, since a kernel is in its object file and
/// its library.
using Build = std::map<std::pair<std::string, int>, std::map<std::string, Variant>>;

/// Triton allocates shared memory at the launch, and says how much in a file beside the cubin.
void add_triton_metadata(const fs::path& cubin, Variant& variant) {
  const fs::path file = fs::path(cubin).replace_extension(".json");
  if (cubin.extension() != ".cubin" || !fs::is_regular_file(file)) return;
  const Json metadata = parse_json(read_text(file), display_path(file));
  variant.kernel.shared_bytes += parse_integer(text_at(metadata, "/shared")).value_or(0);
  for (const char* key : {"/num_warps", "/num_stages", "/num_ctas"}) {
    if (const std::string value = text_at(metadata, key); !value.empty())
      variant.settings += fmt::format(" {}={},", key + 1, value);
  }
}

Build read_build(const fs::path& path, const BinaryDiff& request, std::vector<std::string>& notes) {
  if (!fs::exists(path))
    fail("there is no {}. Name a binary, a built folder or a Triton cache.", display_path(path));
  std::set<fs::path> files;
  std::set<fs::path> folders{fs::canonical(path)};
  if (!fs::is_directory(path)) files.insert(path);
  for (fs::recursive_directory_iterator entry =
           files.empty()
               ? fs::recursive_directory_iterator(path, fs::directory_options::follow_directory_symlink)
               : fs::recursive_directory_iterator();
       entry != fs::recursive_directory_iterator(); ++entry) {
    const std::string name = entry->path().filename();
    // CMake keeps its probes of the compiler there, and object files that no target uses any more.
    if (contains(std::array{".git", ".opgate", "CMakeFiles", "site-packages"}, name) ||
        (entry->is_directory() && entry->is_symlink() && is_inside(path, entry->path())) ||
        (entry->is_directory() && !folders.insert(fs::canonical(entry->path())).second))
      entry.disable_recursion_pending();
    if (entry->is_regular_file()) files.insert(fs::canonical(entry->path()));
  }
  Build build;
  for (const fs::path& file : files) {
    if (!binary::has_gpu_code(file)) continue;
    std::vector<binary::LinkedKernel> kernels = binary::kernels_in_file(file, request.python);
    if (kernels.empty())
      notes.push_back(
          fmt::format("{} has no kernel as machine code or PTX, so it is not compared.", display_path(file)));
    for (binary::LinkedKernel& kernel : kernels) {
      Variant variant{std::move(kernel)};
      add_triton_metadata(file, variant);
      const std::string identity = variant.identity();
      build[{binary::demangled_name(variant.kernel.symbol), variant.kernel.architecture}].emplace(
          identity, std::move(variant));
    }
  }
  if (build.empty())
    fail("{} has no GPU machine code or PTX. Name a CUDA binary, a folder of them, or a Triton cache.",
         display_path(path));
  return build;
}

using Match = std::pair<const Variant*, const Variant*>;

/// Equal code first. What is left is matched by its settings, and then by its length.
std::vector<Match> match_variants(const std::map<std::string, Variant>& base,
                                  const std::map<std::string, Variant>& head) {
  std::vector<Match> matches;
  std::vector<std::pair<std::pair<bool, std::int64_t>, Match>> candidates;
  for (const auto& [hash, before] : base) {
    if (head.contains(hash)) matches.emplace_back(&before, &head.at(hash));
    for (const auto& [other, after] : head) {
      if (head.contains(hash) || base.contains(other)) continue;
      candidates.push_back({{before.settings != after.settings,
                             std::abs(std::ssize(before.kernel.code) - std::ssize(after.kernel.code))},
                            {&before, &after}});
    }
  }
  std::ranges::stable_sort(candidates, {}, [](const auto& candidate) { return candidate.first; });
  const auto is_free = [&](const Variant* one) {
    return std::ranges::none_of(
        matches, [&](const Match& match) { return match.first == one || match.second == one; });
  };
  for (const auto& [distance, match] : candidates) {
    if (is_free(match.first) && is_free(match.second)) matches.push_back(match);
  }
  for (const auto& [hash, before] : base) {
    if (is_free(&before)) matches.emplace_back(&before, nullptr);
  }
  for (const auto& [hash, after] : head) {
    if (is_free(&after)) matches.emplace_back(nullptr, &after);
  }
  return matches;
}

std::optional<Launch> figures_of(const Variant* variant) {
  if (variant == nullptr) return std::nullopt;
  const binary::Kernel& kernel = variant->kernel;
  Launch figures{{.kernel = binary::readable_name(kernel.symbol),
                  .code = kernel.hash(),
                  .registers = kernel.registers,
                  .shared_bytes = kernel.shared_bytes,
                  .local_bytes = kernel.local_bytes}};
  figures.compiler = kernel.compiler;
  return figures;
}

std::string unified_diff(const std::vector<std::string>& before, const std::vector<std::string>& after) {
  const TemporaryFolder folder;
  write_atomically(folder.path() / "base", join(before, "\n") + "\n");
  write_atomically(folder.path() / "head", join(after, "\n") + "\n");
  const ProgramOutput output =
      run_program({{"diff", "-u", "--label=base", "--label=head", "base", "head"}, folder.path()});
  if (output.exit_code > 1) fail("diff failed: {}", trim(output.err));
  return output.out.empty() ? "The instructions read the same; their scheduling or constants differ.\n"
                            : output.out;
}

/// One kernel on both sides.
struct Comparison {
  const Variant* before = nullptr;
  const Variant* after = nullptr;
  std::string name;
  int architecture = 0;
  std::string change;  ///< a sentence; empty where nothing changed
  struct {
    std::vector<std::string> base;
    std::vector<std::string> head;
  } listings;
};

std::string own_change(const Variant* before, const Variant* after) {
  if (before == nullptr || after == nullptr)
    return before == nullptr ? "The kernel is new." : "The kernel is gone.";
  if (before->kernel.hash() != after->kernel.hash())
    return after->is_ptx ? "Its PTX changed. It has no machine code for this architecture."
                         : "Its machine code changed.";
  if (before->kernel.shared_bytes != after->kernel.shared_bytes) return "Its shared memory changed.";
  if (before->launch_attributes != after->launch_attributes)
    return "Its launch bounds or cluster size changed.";
  return before->references != after->references ? "It refers to other functions or variables." : "";
}

/// The variables of both sides whose initial values differ.
std::vector<std::string> changed_among(const std::map<std::string, std::string>& before,
                                       const std::map<std::string, std::string>& after) {
  std::vector<std::string> names;
  for (const auto& [name, bytes] : after) {
    if (const auto old = before.find(name); old != before.end() && old->second != bytes)
      names.push_back(name);
  }
  return names;
}

bool has_changed_variables(const Comparison& one) {
  return one.before->variables->digest != one.after->variables->digest;
}

/// Code reads constants from bank 3, and the addresses of other variables from bank 4. Which ones is not
/// followed.
std::string change_in_variables(const Comparison& one) {
  using Variables = binary::DeviceVariables;
  for (const auto& [kind, in_order, bank] :
       {std::tuple{&Variables::constant, &Variables::constant_bank, "c[0x3]"},
        {&Variables::global, &Variables::address_bank, "c[0x4]"}}) {
    const bool reads_bank = join(one.listings.head, " ").find(bank) != std::string::npos;
    for (const std::string& name : changed_among(*one.before->variables.*kind, *one.after->variables.*kind)) {
      if (reads_bank || contains(one.after->references, name))
        return fmt::format("The initial value of {} changed, which it may read.", name);
    }
    const std::string& before = *one.before->variables.*in_order;
    const std::string& after = *one.after->variables.*in_order;
    if (reads_bank && !after.starts_with(before) && !before.starts_with(after))
      return "Other values lie where it may read variables.";
  }
  return {};
}

/// With separate compilation, a device function is no part of its callers' code.
void mark_callers(std::vector<Comparison>& comparisons) {
  std::set<std::pair<std::string, int>> changed;
  for (std::size_t known = SIZE_MAX; std::exchange(known, changed.size()) != changed.size();) {
    for (Comparison& one : comparisons) {
      for (std::size_t i = 0; one.change.empty() && i < one.after->references.size(); ++i) {
        if (changed.contains({one.after->references[i], one.architecture}))
          one.change = fmt::format("It calls {}, which changed.", one.after->references[i]);
      }
      if (!one.change.empty()) changed.emplace(one.name, one.architecture);
    }
  }
}

void add_listings(const std::vector<Comparison*>& comparisons, const std::string& python) {
  std::vector<const binary::Kernel*> kernels;
  std::vector<std::vector<std::string>*> places;
  for (Comparison* one : comparisons) {
    for (const auto& [side, listing] :
         {std::pair{one->before, &one->listings.base}, {one->after, &one->listings.head}}) {
      if (side == nullptr || !listing->empty()) continue;
      if (side->is_ptx) {
        *listing = split(trim(side->kernel.code), '\n');
      } else {
        kernels.push_back(&side->kernel);
        places.push_back(listing);
      }
    }
  }
  std::vector<std::vector<std::string>> listings = binary::disassemble(kernels, python);
  for (std::size_t i = 0; i < listings.size(); ++i) *places[i] = std::move(listings[i]);
}

std::vector<Comparison> compare_builds(Build& base, Build& head, const BinaryDiff& request) {
  for (const auto& [key, variants] : head) base.try_emplace(key);
  std::vector<Comparison> comparisons;
  for (const auto& [key, variants] : base) {
    for (const auto& [before, after] : match_variants(variants, head[key]))
      comparisons.push_back({before, after, key.first, key.second, own_change(before, after)});
  }
  std::vector<Comparison*> wanted;
  for (Comparison& one : comparisons) {
    if (one.change.empty() && has_changed_variables(one)) wanted.push_back(&one);
  }
  add_listings(wanted, request.python);
  for (Comparison* one : wanted) one->change = change_in_variables(*one);
  mark_callers(comparisons);
  std::erase_if(comparisons, [&](const Comparison& one) {
    return !passes_filters(
        request.filters,
        binary::readable_name((one.after != nullptr ? one.after : one.before)->kernel.symbol));
  });
  wanted.clear();
  for (Comparison& one : comparisons) {
    if (!one.change.empty()) wanted.push_back(&one);
  }
  add_listings(wanted, request.python);
  return comparisons;
}

Finding notice_of(const KernelDiff& kernel, const Comparison& one) {
  Finding notice{.kind = FindingKind::kernel_changed,
                 .case_id = fmt::format("{} ({})", kernel.name, kernel.architecture),
                 .message = one.change};
  if (const Variant* variant = one.after != nullptr ? one.after : one.before; !variant->settings.empty())
    notice.case_id.insert(notice.case_id.size() - 1,
                          fmt::format(",{} code {:.8}", variant->settings, variant->kernel.hash()));
  if (!kernel.base || !kernel.head) return notice;
  if (kernel.base->code == kernel.head->code || one.after->is_ptx || one.before->is_ptx) {
    notice.causes = {one.change};
    return notice;
  }
  notice.causes = explain::facts_about_speed({*kernel.base, *kernel.head}, 1);
  for (const std::string& fact :
       explain::facts_about_error(kernel.base->instructions.value(), kernel.head->instructions.value()))
    notice.causes.push_back("It " + fact);
  notice.causes.resize(std::min<std::size_t>(notice.causes.size(), 3));
  return notice;
}

}  // namespace

Verdict diff_binaries(const BinaryDiff& request) {
  Verdict verdict{.outcome = Outcome::pass,
                  .mode = Mode::diff,
                  .head = {random_id(), format_moment(now()), fmt::format("opgate {}", opgate_version())}};
  verdict.head.environment.device.kind = DeviceKind::cuda;
  verdict.head.selection.filters = request.filters;
  if (const std::optional<Git> git = Git::find(fs::current_path()))
    verdict.head.source = repo::describe_source(*git);
  Build base = read_build(request.base, request, verdict.notes);
  Build head = read_build(request.head, request, verdict.notes);
  for (const Comparison& one : compare_builds(base, head, request)) {
    const bool is_ptx = (one.after != nullptr ? one.after : one.before)->is_ptx;
    KernelDiff kernel{.architecture = fmt::format("{}_{}", is_ptx ? "compute" : "sm", one.architecture),
                      .base = figures_of(one.before),
                      .head = figures_of(one.after)};
    kernel.name = (kernel.head ? kernel.head : kernel.base)->kernel;
    kernel.changed = !one.change.empty();
    if (kernel.changed) {
      if (request.with_disassembly && kernel.base && kernel.head)
        kernel.disassembly = unified_diff(one.listings.base, one.listings.head);
      if (kernel.base) kernel.base->instructions = binary::instruction_mix(one.listings.base);
      if (kernel.head) kernel.head->instructions = binary::instruction_mix(one.listings.head);
      verdict.findings.push_back(notice_of(kernel, one));
    }
    verdict.kernels.push_back(std::move(kernel));
  }
  if (verdict.kernels.empty())
    fail("--filter matches no kernel. Run without it, with --format csv, to see their names.");
  std::ranges::stable_partition(verdict.kernels, &KernelDiff::changed);
  return verdict;
}

}  // namespace opgate::gate
