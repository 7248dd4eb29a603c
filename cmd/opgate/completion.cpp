// The scripts are made from the commands' own declarations, so they cannot fall behind --help.
#include "command.h"
#include "output.h"
#include "support/error.h"
#include "support/text.h"

namespace opgate::cli::completion_command {
namespace {

/// Walks the words so far to the innermost command, then offers what may follow the last word there.
constexpr std::string_view bash_frame = R"sh(_opgate_words() {
  case "$1" in
@CASES@    *) return 1 ;;
  esac
}

_opgate() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} command=opgate words word i
  for ((i = 1; i < COMP_CWORD; i++)); do
    word=${COMP_WORDS[i]}
    if [[ $word != -* ]] && _opgate_words "$command $word" >/dev/null; then command="$command $word"; fi
  done
  if [[ $current == = ]]; then current=; elif [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD-2]}; fi
  if [[ $previous != -* ]] || ! words=$(_opgate_words "$command $previous"); then
    if [[ $current == -* ]]; then words=$(_opgate_words "$command -"); else words=$(_opgate_words "$command"); fi
  fi
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}

complete -o default -F _opgate opgate
)sh";

constexpr std::string_view git_refs = "git for-each-ref --format='%(refname:short)' 2>/dev/null";

/// Words that a flag takes, as far as they are known. Without any, the shell offers files.
std::vector<std::string> choices_of(const Outline::Flag& flag) {
  if (flag.names.back() == "--device") return {"auto", "cpu", "cuda"};
  return flag.choices;
}

bool takes_ref(const Outline::Flag& flag) {
  return flag.value.find("REF") != std::string::npos;
}

std::string bash_cases(const Outline& command, const std::string& path) {
  const auto line = [](const std::string& key, std::string_view action) {
    return fmt::format("    {}) {} ;;\n", shell_quote(key), action);
  };
  const auto echo = [](const std::vector<std::string>& words) {
    return "printf '%s\\n' " + shell_quote(join(words, " "));
  };
  std::string cases;
  std::vector<std::string> flag_names;
  for (const Outline::Flag& flag : command.flags) {
    const std::string action = takes_ref(flag) ? fmt::format("{} || :", git_refs) : echo(choices_of(flag));
    for (const std::string& name : flag.names) {
      flag_names.push_back(name);
      if (!flag.value.empty()) cases += line(fmt::format("{} {}", path, name), action);
    }
  }
  std::vector<std::string> inner_names;
  for (const Outline& inner : command.subcommands) {
    inner_names.push_back(inner.name);
    cases += bash_cases(inner, path + " " + inner.name);
  }
  return line(path, echo(inner_names)) + line(path + " -", echo(flag_names)) + cases;
}

std::string bash_script(const Outline& program) {
  return replace_all(std::string(bash_frame), "@CASES@", bash_cases(program, "opgate"));
}

std::string zsh_script(const Outline& program) {
  return "autoload -Uz compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n" +
         bash_script(program);
}

std::string fish_quote(const std::string& text) {
  return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
}

std::string fish_flag(const Outline::Flag& flag) {
  std::string words;
  for (const std::string& name : flag.names) {
    words += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
  }
  const std::string choices = join(choices_of(flag), " ");
  if (!flag.value.empty()) words += choices.empty() ? " -r" : " -x -a " + fish_quote(choices);
  if (takes_ref(flag)) words += " -a " + fish_quote(fmt::format("({})", git_refs));
  return words + " -d " + fish_quote(flag.help);
}

/// `inside` is the condition under which the command has been named.
std::string fish_lines(const Outline& command, const std::string& inside) {
  std::string innermost = inside;
  for (const Outline& inner : command.subcommands)
    innermost += "; and not __fish_seen_subcommand_from " + inner.name;
  if (inside == "true") innermost = "__fish_use_subcommand";
  const std::string start = "complete -c opgate -n " + fish_quote(innermost);
  std::string lines;
  for (const Outline::Flag& flag : command.flags) lines += start + fish_flag(flag) + "\n";
  for (const Outline& inner : command.subcommands) {
    lines += fmt::format("{} -f -a {} -d {}\n", start, inner.name, fish_quote(inner.help));
    lines += fish_lines(inner, inside + "; and __fish_seen_subcommand_from " + inner.name);
  }
  return lines;
}

std::string fish_script(const Outline& program) {
  return fish_lines(program, "true");
}

void define(const Command& command) {
  const auto add_shell = [&command](const std::string& shell, std::string (*script)(const Outline&)) {
    const Command inner = command.subcommand(shell, "Print the script for " + shell);
    inner.action([inner, script] {
      print(script(inner.outline()));
      return ExitCode::pass;
    });
  };
  add_shell("bash", bash_script);
  add_shell("zsh", zsh_script);
  add_shell("fish", fish_script);
  command.example("eval \"$(opgate completion bash)\"", "In ~/.bashrc; likewise for zsh in ~/.zshrc.");
  command.example("opgate completion fish > ~/.config/fish/completions/opgate.fish", "Once, for fish.");
}

const Registration registration(Group::setup, "completion", "Print a shell's completion script", define);

}  // namespace
}  // namespace opgate::cli::completion_command
