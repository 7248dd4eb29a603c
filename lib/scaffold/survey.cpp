#include "scaffold/survey.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "formats/regex.h"
#include "support/git.h"
#include "support/json.h"
#include "support/lists.h"
#include "support/text.h"
#include "text/units.h"

namespace opgate::scaffold {
namespace {

using formats::Regex;
using Sources = std::map<fs::path, std::string>;

bool has(const Regex& pattern, std::string_view text) {
  return !pattern.find_all(text).empty();
}

/// By their paths from the folder. Git's list leaves out what is built or installed there.
Sources read_sources(const fs::path& folder) {
  std::vector<std::string> paths;
  if (const std::optional<Git> git = Git::find(folder)) {
    paths = split(git->output({"-C", folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard"}),
                  '\0');
  } else {
    for (const auto& entry :
         fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied))
      paths.push_back(entry.path().lexically_relative(folder));
  }
  static const Regex source(
      R"((\.(py|cu|cpp|cc|cxx)|CMakeLists\.txt|^(pytest\.ini|pyproject\.toml|tox\.ini|setup\.cfg))$)");
  static const Regex foreign(
      R"((^|/)(\.[^/]+|site-packages|third[_-]?party|3rdparty|external|extern|vendor|build|_deps)/)");
  constexpr std::uintmax_t largest = 4 << 20;
  Sources sources;
  for (const std::string& path : paths) {
    if (has(source, path) && !has(foreign, path) && fs::is_regular_file(folder / path) &&
        fs::file_size(folder / path) < largest)
      sources[path] = read_bytes(folder / path);
  }
  return sources;
}

class Surveyor {
 public:
  explicit Surveyor(const fs::path& folder) : sources_(read_sources(folder)) {}

  Survey finish() && {
    add_tests();
    note_uncollected_tests();
    find_timers();
    add_scripts();
    add_programs();
    if (tables_.empty()) return std::move(survey_);
    find_device();
    survey_.suite = "version = 1\n";
    std::vector<std::string> steps;
    if (const auto setup = sources_.find("setup.py");
        setup != sources_.end() && setup->second.find("ext_modules") != std::string::npos) {
      steps.emplace_back("python3 setup.py build_ext --inplace");
      survey_.findings.emplace_back("extension modules in setup.py, which each side builds in place");
    }
    if (!targets_.empty())
      steps.push_back(
          "cmake -S . -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build --parallel --target " +
          join(targets_, " "));
    if (!steps.empty()) survey_.suite += fmt::format("build = {}\n", json_string(join(steps, " && ")));
    survey_.suite += tables_;
    return std::move(survey_);
  }

 private:
  static bool is_test_file(const fs::path& path) {
    const std::string name = path.filename();
    return name.ends_with(".py") && (name.starts_with("test_") || name.ends_with("_test.py"));
  }

  static bool takes_benchmark_fixture(const std::string& text) {
    static const Regex fixture(R"(def test\w*\([^)]*\bbenchmark\b)");
    return has(fixture, text);
  }

  static bool has_plain_test(const std::string& text) {
    static const Regex plain(R"(def test\w*\((?![^)]*\bbenchmark\b))");
    return has(plain, text) || !takes_benchmark_fixture(text);
  }

  void find_device() {
    static const Regex gpu(R"(^[^#\n]*(\.cuda\b|["']cuda(:\d+)?["']|\b(import|from) +(triton|cupy)\b))");
    const auto found = std::ranges::find_if(sources_, [](const auto& file) {
      return file.first.extension() == ".cu" || (file.first.extension() == ".py" && has(gpu, file.second));
    });
    survey_.uses_gpu = found != sources_.end();
    survey_.findings.push_back(
        survey_.uses_gpu
            ? fmt::format("GPU code in {}, so the workflow asks for a GPU", found->first.string())
            : "no GPU code, so the workflow runs on a CPU");
  }

  /// pytest's `testpaths`; empty where the project sets none.
  [[nodiscard]] std::vector<std::string> configured_test_paths() const {
    static const Regex setting(R"(^testpaths *= *(\[[^\]]*\]|.*(?:\n[ \t]+\S.*)*))");
    static const Regex word(R"([^\s,"'\[\]]+)");
    std::vector<std::string> globs;
    for (const char* name : {"pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"}) {
      if (!sources_.contains(name) || !globs.empty()) continue;
      for (const auto& groups : setting.find_all(sources_.at(name))) {
        for (const auto& path : word.find_all(groups[1])) {
          const fs::path plain = fs::path(path[0]).lexically_normal();
          append(globs, std::vector{plain.string(), plain == "." ? "*" : (plain / "*").string()});
        }
      }
    }
    return globs;
  }

  void add_tests() {
    const std::vector<std::string> configured = configured_test_paths();
    std::set<std::string> roots;
    std::set<fs::path> names;
    std::size_t files = 0;
    for (const auto& [path, text] : sources_) {
      if (!is_test_file(path) || !has_plain_test(text) || !passes_filters(configured, path.string()))
        continue;
      const auto is_root = [&](const fs::path& folder) {
        if (!configured.empty()) return !folder.empty() && passes_filters(configured, folder.string());
        return folder.filename() == "test" || folder.filename() == "tests";
      };
      fs::path root;
      for (auto part = path.begin(); part != path.end() && !is_root(root); ++part) root /= *part;
      roots.insert(shell_quote(root.string()));
      names.insert(path.filename());
      ++files;
    }
    if (files == 0) return;
    const std::string arguments = join({roots.begin(), roots.end()}, " ");
    // One run of pytest cannot import two modules of one name.
    for (const std::string& each : names.size() < files ? roots : std::set{arguments})
      tables_ += fmt::format("\n[[tests]]\npytest = {}\n", json_string(each));
    survey_.findings.push_back(fmt::format("{} for pytest: {}", format_count(files, "test file"), arguments));
  }

  void note_uncollected_tests() {
    static const Regex own_pattern(R"(^python_files *=)");
    static const Regex test(R"(^\s*def test_)");
    std::vector<std::string> paths;
    for (const auto& [path, text] : sources_) {
      if (path.extension() != ".py" && has(own_pattern, text)) return;
      if (path.extension() == ".py" && !is_test_file(path) &&
          path.filename().string().find("test") != std::string::npos && path.filename() != "conftest.py" &&
          has(test, text))
        paths.push_back(path.string());
    }
    if (!paths.empty())
      survey_.findings.push_back("tests that pytest collects only if you add their files to `pytest`: " +
                                 join(paths, ", "));
  }

  [[nodiscard]] std::string module_of(const fs::path& path) const {
    std::string name = path.filename() == "__init__.py" ? "" : path.stem().string() + ".";
    for (fs::path up = path.parent_path(); !up.empty() && sources_.contains(up / "__init__.py");
         up = up.parent_path()) {
      if (is_benchmark_path(up.filename())) break;  // scripts there import their neighbours by bare names
      name.insert(0, up.filename().string() + ".");
    }
    return name;
  }

  static bool is_benchmark_path(const fs::path& path) {
    static const Regex words(R"((?i)bench|perf)");
    return has(words, path.string());
  }

  static bool calls_known_timer(std::string_view text) {
    static const Regex timer(
        R"(\bdo_bench(_cudagraph)?\(|\.(blocked_autorange|adaptive_autorange)\(|torch\.utils(\.| import )benchmark)");
    return has(timer, text);
  }

  /// Functions that are handed a function, and read a clock themselves.
  void find_timers() {
    static const Regex definition(R"(^def (\w*(?:bench|time|timer|perf)\w*)\(((?:.*\n)(?:[ \t)].*\n|\n)*))");
    static const Regex handed(R"((\A\s*|def \w+\(\s*)(fn|func|function|f|op|kernel|callable)\b)");
    static const Regex clock(
        R"(perf_counter|time\.time\(|monotonic|Event\(|profiler|timeit|Timer\(|[Bb]enchmarker|[cC]upti)");
    for (const auto& [path, text] : sources_) {
      if (path.extension() != ".py" || is_test_file(path)) continue;
      for (const auto& groups : definition.find_all(text)) {
        if (has(handed, groups[2]) && has(clock, groups[2])) timers_.emplace(groups[1], path);
      }
    }
  }

  /// With the files beside it that it imports.
  [[nodiscard]] Sources with_helpers(const fs::path& path) const {
    static const Regex imported(R"(^\s*(?:from|import) +(?:[\w.]*\.)?(\w+))");
    Sources files{{path, sources_.at(path)}};
    for (const auto& groups : imported.find_all(sources_.at(path))) {
      const auto helper = sources_.find(path.parent_path() / (std::string(groups[1]) + ".py"));
      if (helper != sources_.end()) files.insert(*helper);
    }
    return files;
  }

  [[nodiscard]] std::set<std::string> timers_used_by(const fs::path& script, const Sources& files) const {
    std::set<std::string> used;
    for (const auto& [name, home] : timers_) {
      const Regex use(fmt::format(R"((?<!def )(?<!\w){0}\(|@([\w.]+\.)?{0}\b)", name));
      const std::string module = module_of(home);
      const std::string package = module.substr(0, module.find('.'));
      const bool is_in_reach = files.contains(home) || std::ranges::any_of(files, [&](const auto& file) {
                                 return file.second.find(package) != std::string::npos;
                               });
      if (is_in_reach && std::ranges::any_of(files, [&](const auto& file) { return has(use, file.second); }))
        used.insert(home == script ? name : module + name);
    }
    return used;
  }

  void add_scripts() {
    std::set<fs::path> helpers;
    std::map<fs::path, Sources> candidates;
    for (const auto& [path, text] : sources_) {
      if (path.extension() != ".py" || path.filename().string().starts_with('_') ||
          path.filename() == "conftest.py")
        continue;
      if (is_test_file(path) ? !takes_benchmark_fixture(text) : !is_benchmark_path(path)) continue;
      const Sources& files = candidates[path] = with_helpers(path);
      for (const auto& [helper, unused] : files) {
        if (helper != path) helpers.insert(helper);
      }
    }
    std::size_t count = 0;
    std::set<std::string> all_timers;
    std::vector<std::string> left_out;
    for (const auto& [path, files] : candidates) {
      const std::string& text = sources_.at(path);
      const bool in_package =
          sources_.contains(path.parent_path() / "__init__.py") && !is_benchmark_path(path.parent_path());
      if ((helpers.contains(path) || in_package) && text.find("__main__") == std::string::npos &&
          !is_test_file(path))
        continue;
      const std::set<std::string> timers = timers_used_by(path, files);
      const bool has_timer =
          takes_benchmark_fixture(text) || !timers.empty() ||
          std::ranges::any_of(files, [](const auto& file) { return calls_known_timer(file.second); });
      if (!has_timer) {
        left_out.push_back(path.string());
        continue;
      }
      tables_ += fmt::format("\n[[benchmarks]]\nscript = {}\n", json_string(shell_quote(path.string())));
      if (!timers.empty())
        tables_ += fmt::format("timers = [{}]\n", join(transformed(timers, json_string), ", "));
      all_timers.insert(timers.begin(), timers.end());
      ++count;
    }
    if (!left_out.empty()) {
      survey_.findings.push_back(fmt::format(
          "{} {} no timing function that opgate knows; name a script's own in `timers`, or read what it "
          "prints with a `command` and a `pattern`",
          join(left_out, ", "), left_out.size() == 1 ? "calls" : "call"));
    }
    if (count > 0) survey_.findings.push_back(format_count(count, "benchmark script"));
    if (!all_timers.empty())
      survey_.findings.push_back("timers of the project's own: " +
                                 join({all_timers.begin(), all_timers.end()}, ", "));
  }

  /// Where in the build folder the programs of a source folder go.
  [[nodiscard]] fs::path output_folder(const fs::path& folder) const {
    static const Regex setting(
        R"re((?i)set\(\s*CMAKE_RUNTIME_OUTPUT_DIRECTORY\s+"?\$\{(?:CMAKE|PROJECT)_BINARY_DIR\}/?([\w./-]*))re");
    const auto found = setting.find_all(sources_.at("CMakeLists.txt"));
    return found.empty() ? folder : fs::path(found.back()[1]);
  }

  /// The path in the build folder of the program that CMake makes of this source; empty where that is not
  /// plain.
  [[nodiscard]] fs::path program_made_of(const fs::path& source) const {
    static const Regex target(R"((?i)add_executable\(\s*([\w.-]+)\s([^)]*)\))");
    for (const auto& [path, text] : sources_) {
      if (path.filename() != "CMakeLists.txt" || !sources_.contains("CMakeLists.txt")) continue;
      for (const auto& groups : target.find_all(text)) {
        if (groups[2].find(source.lexically_relative(path.parent_path()).string()) != std::string_view::npos)
          return output_folder(path.parent_path()) / groups[1];
      }
    }
    return {};
  }

  void add_programs() {
    static const Regex header(R"(#\s*include\s*[<"](benchmark|nvbench)/(?:benchmark\.h|nvbench\.cuh))");
    for (const auto& [path, text] : sources_) {
      const auto found = header.find_all(text);
      if (found.empty()) continue;
      const bool is_nvbench = found.front()[1] == "nvbench";
      const char* harness = is_nvbench ? "nvbench" : "Google Benchmark";
      const fs::path program = program_made_of(path);
      if (program.empty()) {
        survey_.findings.push_back(
            fmt::format("{} uses {}, but no add_executable names it; add its program as a `command`",
                        path.string(), harness));
      } else if (!contains(targets_, program.filename())) {
        targets_.push_back(program.filename());
        tables_ += fmt::format(
            "\n[[benchmarks]]\ncommand = {}\n",
            json_string(shell_quote(("build" / program).string()) + (is_nvbench ? " --json {out}" : "")));
        survey_.findings.push_back(fmt::format("a program of {}: {}", harness, program.string()));
      }
    }
  }

  Sources sources_;
  std::multimap<std::string, fs::path> timers_;
  std::vector<std::string> targets_;
  std::string tables_;
  Survey survey_;
};

}  // namespace

Survey survey(const fs::path& folder) {
  return Surveyor(folder).finish();
}

}  // namespace opgate::scaffold
