// The kinds of device, and what the rest of opgate must know of each. Another vendor's GPU is a record here
// and a back end in lib/worker.
#pragma once

#include "support/enum_names.h"

namespace opgate {

/// The values are those of the C interface.
enum class DeviceKind { cpu, cuda };

struct DeviceTraits {
  DeviceKind kind;
  std::string_view name;
  bool is_gpu;  ///< it has memory and a clock of its own, and a call returns before its work is done
  double paired_threshold;    ///< the default, as a share of the base's time
  double unshared_threshold;  ///< where paired sides have buffers of their own
  double stored_threshold;    ///< against a baseline from the same card
  double stored_threshold_elsewhere;
  double least_ns;          ///< a smaller change of time is the clock's doing
  double saturating_flops;  ///< a product of this size fills the device, and so shows what it can do
};

/// On an H100, whose clock ticks in 32 ns, unchanged kernels under 5 us differed by up to 20 ns. Sides with
/// buffers of their own kept a steady gap of up to 1.7%, and single runs on two cards were up to 8% apart.
inline constexpr auto device_traits = std::to_array<DeviceTraits>({
    {DeviceKind::cpu, "cpu", false, 0.05, 0.08, 0.15, 0.15, 0, 3e7},
    {DeviceKind::cuda, "cuda", true, 0.01, 0.03, 0.04, 0.10, 75, 1e11},
});

constexpr const DeviceTraits& traits_of(DeviceKind kind) {
  return device_traits.at(static_cast<std::size_t>(kind));
}
constexpr bool is_gpu(DeviceKind kind) {
  return traits_of(kind).is_gpu;
}
constexpr auto names_of(DeviceKind) {
  std::array<std::string_view, device_traits.size()> names;
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = device_traits[i].name;
  return names;
}
inline constexpr auto device_kinds = [] {
  std::array<DeviceKind, device_traits.size()> kinds{};
  for (std::size_t i = 0; i < kinds.size(); ++i) kinds[i] = device_traits[i].kind;
  return kinds;
}();

}  // namespace opgate
