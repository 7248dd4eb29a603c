// The built trees that are kept between runs.
#pragma once

#include <functional>
#include <memory>

#include "support/descriptor.h"
#include "support/files.h"

namespace opgate::repo {

struct CachedTree {
  fs::path tree;
  /// While a copy of this lives, no run removes the tree or builds it again.
  std::shared_ptr<const Descriptor> lease;
};

/// The tree called `name` in `cache`. Unless it still has every file as `make` left it, `make` is called with
/// its path. A file of that path with the ending ".log" is removed together with the tree.
CachedTree cached_tree(const fs::path& cache, const std::string& name,
                       const std::function<void(const fs::path&)>& make);

}  // namespace opgate::repo
