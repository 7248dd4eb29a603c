// How a subcommand declares its flags. This hides CLI11, whose header costs every file seconds to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/enum_names.h"

namespace CLI {
class App;
}

namespace opgate::cli {

enum class ExitCode { pass = 0, fail = 1, error = 2, undecided = 3, interrupted = 130 };

/// What shell completion needs to know of a command.
struct Outline {
  struct Flag {
    std::vector<std::string> names;  ///< with their dashes
    std::string help;
    std::string value;  ///< such as FILE; empty for a switch
    std::vector<std::string> choices;
  };
  std::string name;
  std::string help;
  std::vector<Flag> flags;
  std::vector<Outline> subcommands;
};

/// Flags are read into the variables given, which must outlive the command: take them from state().
/// `names` is "--flag" or "-f,--flag"; a name without dashes is a positional argument.
class Command {
 public:
  struct Shared;
  Command(CLI::App& app, Shared& shared) : app_(&app), shared_(&shared) {}

  [[nodiscard]] Command subcommand(const std::string& name, const std::string& help) const;

  /// A default-made T that lives until the program ends.
  template <class T>
  [[nodiscard]] T& state() const {
    auto held = std::make_shared<T>();
    keep(held);
    return *held;
  }

  void flag(const std::string& names, bool& on, const std::string& help) const;
  void option(const std::string& names, std::optional<std::string>& value, const std::string& what,
              const std::string& help) const;
  /// A file that the command writes. It may not be one that another argument names.
  void output(const std::string& names, std::optional<std::string>& path, const std::string& help) const;
  /// May be given many times, with one value each; as a positional argument it takes all that are left.
  void option(const std::string& names, std::vector<std::string>& values, const std::string& what,
              const std::string& help) const;
  /// A whole number from `least` up.
  void option(const std::string& names, std::optional<std::int64_t>& value, std::int64_t least,
              const std::string& help, std::int64_t most = INT64_MAX) const;
  /// Above zero; "2%" gives 0.02.
  void share(const std::string& names, std::optional<double>& value, const std::string& help) const;
  /// Above zero; "2min" gives 120.
  void seconds(const std::string& names, std::optional<double>& value, const std::string& help) const;
  /// One of `choices`. `usual` names the default, if there is one.
  void choice(const std::string& names, const std::vector<std::string>& choices, std::string_view usual,
              const std::string& help, const std::function<void(const std::string&)>& take) const;
  /// One of the enum's first `count` values. The value's first content is the default.
  template <NamedEnum Enum>
  void choice(const std::string& names, Enum& value, const std::string& help,
              std::size_t count = names_of(Enum{}).size()) const {
    std::vector<std::string> choices = all_names<Enum>();
    choices.resize(count);
    choice(names, choices, name_of(value), help,
           [&value](const std::string& name) { value = enum_named<Enum>(name).value(); });
  }
  void required(const std::string& names, std::string& value, const std::string& help) const;

  /// Shown at the end of --help.
  void example(const std::string& command_line, const std::string& explanation) const;
  /// Runs where this is the innermost command named.
  void action(std::function<ExitCode()> run) const;

  /// The whole program's commands. Call it from an action.
  [[nodiscard]] Outline outline() const;

 private:
  void keep(std::shared_ptr<void> state) const;
  CLI::App* app_;
  Shared* shared_;
};

/// The part of --help that lists a subcommand.
enum class Group { gate, past, setup };

/// A file declares its subcommand with one constant of this type, in a namespace of its own.
struct Registration {
  Registration(Group group, const char* name, const char* help, void (*define)(const Command&)) noexcept;
};

/// Reads the command line and runs the action.
ExitCode dispatch(int argc, char** argv);

}  // namespace opgate::cli
