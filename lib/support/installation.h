#pragma once

#include <string_view>

#include "support/files.h"

namespace opgate {

std::string_view opgate_version();
fs::path own_program();
/// The folder with the worker, the built-in provider and suite, and the Python package. It is found relative
/// to the program, so an installation can be moved.
fs::path runtime_folder();

}  // namespace opgate
