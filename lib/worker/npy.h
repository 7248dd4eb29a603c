// NumPy's .npy files.
#pragma once

#include <vector>

#include "support/files.h"
#include "worker/elements.h"

namespace opgate::worker {

struct NpyArray {
  View view;  ///< its data is null: the elements start at `start`
  std::size_t start = 0;
};

/// Reads the header, and checks that all elements are there. `name` is for errors.
NpyArray parse_npy(std::string_view bytes, std::string_view name);
/// Fills a tensor in host memory from a file of the same shape, converting the dtype.
void load_npy(const fs::path& path, const View& into);
/// Dtypes that NumPy lacks are written as float32.
void save_npy(const fs::path& path, const View& from);

/// A dense view of host memory.
View dense_view(void* data, Dtype dtype, const std::vector<std::int64_t>& shape);

}  // namespace opgate::worker
