#include "support/error.h"

#include <cerrno>
#include <system_error>

namespace opgate {

void fail_errno(std::string_view what) {
  const int code = errno;
  fail("{}: {}", what, std::generic_category().message(code));
}

}  // namespace opgate
