// What decides a kernel's work besides its instructions: how it is launched, what it calls, and the data it
// reads.
#pragma once

#include <map>
#include <memory>

#include "binary/cubin.h"

namespace opgate::binary {

/// The initial bytes of a cubin's variables, by their names.
struct DeviceVariables {
  std::map<std::string, std::string> constant;
  std::map<std::string, std::string> global;
  /// The same bytes as code finds them: by their place, or through a table of addresses.
  std::string constant_bank;
  std::string address_bank;
  std::string digest;  ///< of all the bytes
};

struct LinkedKernel {
  Kernel kernel;
  std::string launch_attributes;        ///< its launch bounds and cluster size, as they are encoded
  std::vector<std::string> references;  ///< the functions and variables that a linker has yet to fill in
  std::shared_ptr<const DeviceVariables> variables = std::make_shared<DeviceVariables>();
  bool is_ptx = false;  ///< it has no machine code, so `kernel.code` is PTX
};

/// The compiler's own hold the paths and function names of assertions, and are numbered anew with every edit.
bool is_users_variable(std::string_view name);

std::vector<LinkedKernel> linked_kernels_in(std::string_view cubin);

}  // namespace opgate::binary
