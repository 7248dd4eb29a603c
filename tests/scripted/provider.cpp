// A provider that does what build/kernels.txt says, so that a test can change a checkout without a compiler.
//
// Each line names an implementation of vector_add and lists the steps of its call, as in `mine add spin:50`.
// The steps of the line named `loading` run when the provider loads.
#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <map>
#include <opgate/opgate.hpp>
#include <sstream>

namespace {

struct Context {
  const opgate::Call* call;
  std::string argument;  ///< what follows the step's colon
  int calls;             ///< before this one, in this process

  [[nodiscard]] float* tensor(const char* name) const { return call->tensor(name).data<float>(); }
  [[nodiscard]] std::int64_t length() const { return call->tensor("out").elements(); }
};

void add(const Context& context) {
  const float* a = context.tensor("a");
  const float* b = context.tensor("b");
  float* out = context.tensor("out");
  for (std::int64_t i = 0, n = context.length(); i < n; ++i) out[i] = a[i] + b[i];
}

void spin(int microseconds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(microseconds);
  while (std::chrono::steady_clock::now() < end) {
  }
}

/// Takes between nothing and the argument's time, by a draw that holds for several calls.
void spin_unevenly(const Context& context) {
  const auto stretch = static_cast<unsigned>(context.calls / 6 + getpid());
  spin(static_cast<int>((stretch * stretch * 2654435761U >> 8) % std::stoul(context.argument)));
}

void log_process(const Context& context) {
  std::ofstream(context.argument, std::ios::app) << getpid() << '\n';
}

/// Long enough for any test, and short enough not to linger after one that failed.
void hang(const Context& /*context*/) {
  sleep(60);
}

void leave_a_child(const Context& context) {
  if (fork() != 0) return;
  hang(context);
  _exit(0);
}

void print(const Context& context) {
  std::printf("%s\n", context.argument.c_str());
  std::fflush(stdout);
}

void report_variable(const Context& context) {
  const char* value = std::getenv(context.argument.c_str());
  context.call->report_kernel(value != nullptr ? value : "unset");
}

void log_stack(const Context& context) {
  const auto frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  std::ofstream(context.argument, std::ios::app) << frame % 4096 << '\n';
}

/// True for the first caller alone, in whichever process.
bool claim(const Context& context) {
  const int file = open(context.argument.c_str(), O_CREAT | O_EXCL | O_WRONLY, 0600);
  return file >= 0 && close(file) == 0;
}

bool is_first_process(const Context& context) {
  static const bool first = claim(context);
  return first;
}

/// As CUDA's last error, it stays until the process ends.
bool last_error = false;

const std::map<std::string, void (*)(const Context&)> actions{
    {"add", add},
    {"spin", [](const Context& c) { spin(std::stoi(c.argument)); }},
    {"spin_unevenly", spin_unevenly},
    {"miss", [](const Context& c) { c.tensor("out")[0] += 1; }},
    {"overrun", [](const Context& c) { c.tensor("out")[c.length()] = 0; }},
    {"scribble", [](const Context& c) { c.tensor("a")[0] += 1; }},
    {"kernel", [](const Context& c) { c.call->report_kernel(c.argument); }},
    {"kernel_from", report_variable},
    {"throw", [](const Context& c) { throw std::runtime_error(c.argument); }},
    {"leave_error", [](const Context&) { last_error = true; }},
    {"unsupported", [](const Context& c) { throw opgate::Unsupported(c.argument); }},
    {"out_of_memory", [](const Context&) { throw std::bad_alloc(); }},
    {"signal", [](const Context& c) { raise(std::stoi(c.argument)); }},
    {"exit", [](const Context& c) { _exit(std::stoi(c.argument)); }},
    {"hang", hang},
    {"fork", leave_a_child},
    {"print", print},
    {"log", log_process},
    {"log_stack", log_stack},
};

/// Where one of these is false, the call ends there.
const std::map<std::string, bool (*)(const Context&)> conditions{
    {"after", [](const Context& c) { return c.calls >= std::stoi(c.argument); }},
    {"if_set", [](const Context& c) { return std::getenv(c.argument.c_str()) != nullptr; }},
    {"if_error", [](const Context&) { return last_error; }},
    {"first_process", is_first_process},
};

void perform(const std::vector<std::string>& steps, const opgate::Call* call, int calls) {
  for (const std::string& step : steps) {
    const std::size_t colon = step.find(':');
    const std::string name = step.substr(0, colon);
    const Context context{call, colon == std::string::npos ? "" : step.substr(colon + 1), calls};
    const auto condition = conditions.find(name);
    if (condition == conditions.end()) {
      actions.at(name)(context);
    } else if (!condition->second(context)) {
      return;
    }
  }
}

}  // namespace

OPGATE_PROVIDER(provider) {
  std::ifstream script("build/kernels.txt");
  if (!script) throw std::runtime_error("there is no build/kernels.txt");
  for (std::string line; std::getline(script, line);) {
    std::istringstream words(line);
    std::string name;
    words >> name;
    std::vector<std::string> steps;
    for (std::string step; words >> step;) steps.push_back(step);
    if (name == "loading") {
      perform(steps, nullptr, 0);
      continue;
    }
    provider.add("vector_add", name, opgate::Device::cpu,
                 [steps, calls = 0](const opgate::Call& call) mutable { perform(steps, &call, calls++); });
  }
}
