#include "binary/ptx.h"

#include <array>
#include <cctype>

#include "support/lists.h"
#include "support/text.h"

namespace opgate::binary {
namespace {

/// Labels and local arrays are numbered by the function's place in its file.
std::string without_function_numbers(std::string line) {
  for (const std::string_view mark :
       {"$L__BB", "__local_depot", "callseq ", "$L__tmp", "$L__func_begin", "$L__func_end"}) {
    for (std::size_t at = 0; (at = line.find(mark, at)) != std::string::npos;) {
      at += mark.size();
      line.erase(at, line.find_first_not_of("0123456789", at) - at);
    }
  }
  return line;
}

/// Names, and the single characters between them.
std::vector<std::string_view> tokens_of(std::string_view text) {
  const auto is_in_name = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$';
  };
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(text, is_in_name) - text.begin());
    tokens.push_back(text.substr(0, std::max<std::size_t>(length, 1)));
    text.remove_prefix(tokens.back().size());
  }
  return tokens;
}

/// The name in a declaration such as `.visible .func (.param .b32 result) name(` or `.const .b8 name[8] = {`.
std::string name_declared_by(std::string_view text) {
  const std::size_t function = text.substr(0, text.find('\n')).find(".func");
  if (function != std::string_view::npos && trim(text.substr(function + 5)).starts_with('('))
    text.remove_prefix(text.find(')') + 1);
  text = trim(text.substr(0, text.find_first_of("([=;{")));
  return std::string(text.substr(text.find_last_of(" \t\n") + 1));
}

struct PtxModule {
  int architecture = 0;
  std::map<std::string, std::string, std::less<>> definitions;  ///< of all that is at file scope, by name
  std::vector<std::string> entries;
};

PtxModule read_module(std::string_view ptx) {
  constexpr std::string_view target = ".target sm_";
  constexpr std::array<std::string_view, 6> ignored{".loc\t",   ".loc ", "$L__tmp",
                                                    "$L__func", ".file", ".version"};
  PtxModule module;
  std::string open;
  std::ptrdiff_t depth = 0;
  for (const std::string& whole : split(ptx, '\n')) {
    const std::string line(trim(std::string_view(whole).substr(0, whole.find("//"))));
    if (line.starts_with(target)) {
      const std::string rest = line.substr(target.size());
      module.architecture =
          static_cast<int>(parse_integer(rest.substr(0, rest.find_first_not_of("0123456789"))).value_or(0));
      continue;
    }
    if (line.empty() || line.starts_with(".address_size") ||
        std::ranges::any_of(ignored, [&](std::string_view start) { return line.starts_with(start); }))
      continue;
    open += without_function_numbers(line) + "\n";
    depth += std::ranges::count(line, '{') - std::ranges::count(line, '}');
    if (depth > 0 || (!line.ends_with(';') && !line.ends_with('}'))) continue;
    const std::string name = name_declared_by(open);
    if (open.substr(0, open.find('\n')).find(".entry ") != std::string::npos && line.ends_with('}'))
      module.entries.push_back(name);
    if (is_users_variable(name)) module.definitions[name] = open;  // a definition follows its declaration
    open.clear();
  }
  return module;
}

std::string code_of(const std::string& entry, const PtxModule& module) {
  std::vector<std::string_view> used{entry};
  std::map<std::string_view, std::size_t> numbers;
  std::string code;
  for (std::size_t next = 0; next < used.size(); ++next) {
    for (const std::string_view token : tokens_of(module.definitions.find(used[next])->second)) {
      const auto defined = module.definitions.find(token);
      const bool is_defined = defined != module.definitions.end();
      if (is_defined && !contains(used, token)) used.push_back(token);
      const bool is_own = is_defined ? !defined->second.starts_with(".extern")
                                     : token.starts_with("_Z") || token.starts_with("__nv_static_") ||
                                           token.starts_with("$str") || token.starts_with("__unnamed");
      code += is_own ? "@" + std::to_string(numbers.emplace(token, numbers.size()).first->second)
                     : std::string(token);
    }
  }
  return code;
}

}  // namespace

std::vector<LinkedKernel> ptx_kernels_in(std::string_view ptx) {
  const PtxModule module = read_module(ptx);
  std::vector<LinkedKernel> kernels;
  for (const std::string& entry : module.entries) {
    if (module.definitions.contains(entry))
      kernels.push_back(
          {.kernel = {.symbol = entry, .architecture = module.architecture, .code = code_of(entry, module)},
           .is_ptx = true});
  }
  return kernels;
}

}  // namespace opgate::binary
