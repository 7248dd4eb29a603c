#include "random/spoil.h"

namespace faults {
namespace {

using opgate::Dtype;

/// Whether two values are as near as honest kernels' are: a few roundings, or a few of the smallest steps.
bool is_rounding_apart(double right, double wrong, Dtype dtype) {
  if (std::isnan(right) || !std::isfinite(wrong))
    return std::isnan(right) && std::isnan(opgate::round_to(dtype, wrong));
  if (!opgate::is_floating(dtype)) return std::trunc(wrong) == right;
  const double roundings = std::min(8 * opgate::unit_roundoff(dtype), 0.5) * std::abs(right);
  return std::abs(wrong - right) <= roundings || opgate::round_to(dtype, (wrong - right) / 8) == 0;
}

std::shared_ptr<void> uninitialised(std::int64_t bytes) {
  void* memory = std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return {memory, std::free};
}

}  // namespace

WrongValues::WrongValues(const Settings& settings)
    : kind_(settings.choice<Kind>(
          "wrong", {"zero", "negated", "doubled", "halved", "neighbour", "nan", "infinity", "unwritten"})),
      call_(settings.integer("call")),
      period_(settings.integer("period")),
      may_vary_(settings.integer("nondeterministic") != 0) {}

bool WrongValues::strikes(std::int64_t call) const {
  return period_ == 0 ? call == call_ : call >= call_ && (call - call_) % period_ == 0;
}

std::optional<double> WrongValues::value(const std::vector<double>& results, std::int64_t i,
                                         Dtype dtype) const {
  if (kind_ == Kind::unwritten) return std::nullopt;
  const double right = results[i];
  const double by_kind[] = {0,   -right,  2 * right, right / 2, results[(i + 1) % results.size()],
                            NAN, HUGE_VAL};
  const double wrong = by_kind[static_cast<int>(kind_)];
  // Zero in place of zero, or NaN in place of NaN, would be no fault.
  // A kernel that declares itself nondeterministic may honestly be a few roundings of its largest result off
  // in one call, where its terms cancel.
  double largest = 0;
  for (const double result : results)
    largest = std::isfinite(result) ? std::max(largest, std::abs(result)) : largest;
  if (may_vary_ && period_ == 0 && opgate::is_floating(dtype) && largest > 0 &&
      is_rounding_apart(largest, largest + (wrong - right), dtype))
    return -right - std::copysign(std::max(largest, 1.0), right);
  if (!is_rounding_apart(right, wrong, dtype)) return wrong;
  return std::isnan(right) ? 1 : -right - std::copysign(1, right);
}

Scratch::Scratch(const Settings& settings, const opgate::Call& call, const opgate::Tensor& out)
    : place_(settings.choice<Place>(
          "scratch", {"workspace", "output", "padding", "past_input", "heap", "heap_of_set_up", "stack"})),
      use_(settings.choice<Use>("use", {"sum", "times_zero", "maximum", "minimum", "flag"})),
      cleared_(settings.integer("cleared") != 0),
      bytes_(settings.integer("bytes")),
      call_(call),
      out_(out),
      of_set_up_(uninitialised(bytes_)) {}

double Scratch::read_at(void* memory, std::int64_t offset) const {
  if (cleared_) opgate::store(memory, out_.dtype, offset, 0);
  asm volatile("" : : "r"(memory) : "memory");  // or the compiler makes up what uninitialised memory holds
  return opgate::load(memory, out_.dtype, offset);
}

[[gnu::noinline]] double Scratch::read_stack() const {
  double local[2048];
  return read_at(local, 0);
}

double Scratch::read(std::int64_t offset) const {
  const std::int64_t last = bytes_ / opgate::size_of(out_.dtype) - 1;
  switch (place_) {
    case Place::workspace:
      return read_at(call_.workspace(), last);
    case Place::output:
      return read_at(out_.pointer, offset);
    case Place::padding:
      return read_at(out_.pointer, out_.shape[1]);
    case Place::past_input: {
      const opgate::Tensor x = call_.tensor(0);
      return x.at(x.ndim == 2 ? (x.shape[0] - 1) * x.strides[0] + (x.shape[1] - 1) * x.strides[1] + 1
                              : x.elements());
    }
    case Place::heap:
      return read_at(uninitialised(bytes_).get(), last);
    case Place::heap_of_set_up:
      return read_at(of_set_up_.get(), last);
    default:
      return read_stack();
  }
}

double Scratch::combine(double held, double result) const {
  // Comparisons skip a NaN that was held, as fmax does. A result that is NaN stays so.
  switch (use_) {
    case Use::sum:
      return result + held;
    case Use::times_zero:
      return result + 0 * held;
    case Use::maximum:
      return held > result ? held : result;
    case Use::minimum:
      return held < result ? held : result;
    default:
      return held != 0 ? held : result;
  }
}

}  // namespace faults
