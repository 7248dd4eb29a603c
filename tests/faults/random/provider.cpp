// Offers one implementation for each line of the file that RANDOM_KERNELS names.
#include <fstream>

#include "random/honest.h"
#include "random/spoil.h"
#include "running_sum.h"

namespace faults {
namespace {

/// Lasts as long as its process, over every set-up.
class RandomKernel {
 public:
  explicit RandomKernel(const Settings& settings)
      : settings_(settings), op_(settings.text("op")), rewrite_(settings), region_(settings) {
    if (settings.has("wrong")) wrong_.emplace(settings);
  }

  opgate::Prepared set_up(const opgate::Call& call) {
    const opgate::Tensor out = op_ == "running_sum" ? running_sum_output(call) : call.tensor("out");
    std::optional<Scratch> scratch;
    if (settings_.has("scratch")) scratch.emplace(settings_, call, out);
    return {[=, this] { run(call, out, scratch); }, {}, {}};
  }

 private:
  void run(const opgate::Call& call, const opgate::Tensor& out, const std::optional<Scratch>& scratch) {
    const std::int64_t cols = out.shape[out.ndim - 1];
    const std::int64_t pitch = out.ndim == 2 ? out.strides[0] : cols;
    const auto offset = [&](std::int64_t i) { return i / cols * pitch + i % cols; };
    const double held = scratch ? scratch->read(offset(region_.first)) : 0;
    ++rewrite_.calls;
    const bool is_wrong = wrong_ && wrong_->strikes(rewrite_.calls);
    const std::vector<double> results = compute(op_, call, rewrite_);
    for (std::int64_t i = 0; i < std::ssize(results); ++i) {
      std::optional<double> value = results[i];
      if (scratch && region_.holds(i)) value = scratch->combine(held, results[i]);
      if (is_wrong && region_.holds(i)) value = wrong_->value(results, i, out.dtype);
      if (value) out.set(offset(i), *value);
    }
  }

  Settings settings_;
  std::string op_;
  Rewrite rewrite_;
  Region region_;
  std::optional<WrongValues> wrong_;
};

opgate::Implementation implementation_of(const Settings& settings) {
  opgate::Implementation made{.op = settings.text("op"), .name = settings.text("name")};
  made.setup = [kernel = std::make_shared<RandomKernel>(settings)](const opgate::Call& call) {
    return kernel->set_up(call);
  };
  made.nondeterministic = settings.integer("nondeterministic") != 0;
  made.workspace = [bytes = settings.integer("bytes")](const opgate::Problem&) { return bytes; };
  return made;
}

}  // namespace
}  // namespace faults

OPGATE_PROVIDER(provider) {
  const char* path = std::getenv("RANDOM_KERNELS");
  std::ifstream lines(path != nullptr ? path : "");
  if (!lines) throw std::runtime_error("RANDOM_KERNELS must name a file that random_changes.py wrote");
  provider.add(faults::running_sum());
  for (std::string line; std::getline(lines, line);)
    provider.add(faults::implementation_of(faults::Settings(line)));
}
