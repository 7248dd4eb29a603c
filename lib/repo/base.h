// What a change is measured against. Other people's commits are never charged to it.
#pragma once

#include "suite/location.h"

namespace opgate::repo {

/// A commit of this repository, or else a folder.
struct Base {
  std::string commit;
  fs::path folder;         ///< of another checkout: the one that holds its suite
  std::string how;         ///< why it is this commit, where that is not what was typed; else empty
  std::string suite_name;  ///< of the file in `folder`
};

/// `flag` is --base: a folder, or a ref, which stands for its merge base with HEAD. Without it the base comes
/// from the variables of a forge's CI, and there is none outside a pull request or a merge queue.
/// A base that the clone lacks is an Error that gives the fetch command.
std::optional<Base> find_base(const suite::Location& location, const std::optional<std::string>& flag);

}  // namespace opgate::repo
