#include "worker/npy.h"

#include <algorithm>
#include <array>

#include "support/text.h"
#include "worker/refusal.h"

namespace opgate::worker {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::array<std::pair<Dtype, std::string_view>, 13> npy_dtypes{{{Dtype::f64, "<f8"},
                                                                         {Dtype::f32, "<f4"},
                                                                         {Dtype::f16, "<f2"},
                                                                         {Dtype::i64, "<i8"},
                                                                         {Dtype::i32, "<i4"},
                                                                         {Dtype::i16, "<i2"},
                                                                         {Dtype::i8, "|i1"},
                                                                         {Dtype::u64, "<u8"},
                                                                         {Dtype::u32, "<u4"},
                                                                         {Dtype::u16, "<u2"},
                                                                         {Dtype::u8, "|u1"},
                                                                         {Dtype::boolean, "|b1"},
                                                                         {Dtype::bytes, "|u1"}}};

/// The text between `open` and `close` that follows a key of the header's dictionary.
std::optional<std::string_view> header_value(std::string_view header, std::string_view key, char open,
                                             char close) {
  const std::size_t found = header.find(key);
  const std::size_t start = found == std::string_view::npos ? found : header.find(open, found + key.size());
  const std::size_t end = start == std::string_view::npos ? start : header.find(close, start + 1);
  if (end == std::string_view::npos) return std::nullopt;
  return header.substr(start + 1, end - start - 1);
}

void copy_elements(const View& from, const View& to) {
  for (std::int64_t i = 0; i < from.elements; ++i) {
    if (is_floating(from.dtype) || is_floating(to.dtype)) {
      store(to.data, to.dtype, to.offset(i), load(from.data, from.dtype, from.offset(i)));
    } else {
      store_integer(to.data, to.dtype, to.offset(i), load_integer(from.data, from.dtype, from.offset(i)));
    }
  }
}

std::string shape_text(const View& view) {
  return fmt::format("({}{})", fmt::join(view.shape, view.shape + view.ndim, ", "),
                     view.ndim == 1 ? "," : "");
}

}  // namespace

View dense_view(void* data, Dtype dtype, const std::vector<std::int64_t>& shape) {
  View view{data, dtype, static_cast<int>(shape.size()), true, 1};
  for (int axis = view.ndim - 1; axis >= 0; --axis) {
    view.shape[axis] = shape[static_cast<std::size_t>(axis)];
    view.strides[axis] = view.elements;
    view.elements *= view.shape[axis];
  }
  return view;
}

NpyArray parse_npy(std::string_view bytes, std::string_view name) {
  if (bytes.size() < 12 || !bytes.starts_with(npy_magic)) invalid("{} is not a .npy file.", name);
  const std::size_t length_bytes = bytes[6] == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, bytes.data() + 8, length_bytes);
  const std::string_view header = bytes.substr(8 + length_bytes, length);
  const auto descr = header_value(header, "'descr'", '\'', '\'');
  const auto axes = header_value(header, "'shape'", '(', ')');
  if (header.size() < length || !descr || !axes) invalid("{} has a damaged header.", name);
  const auto* known =
      std::find_if(npy_dtypes.begin(), npy_dtypes.end(), [&](auto d) { return d.second == *descr; });
  if (known == npy_dtypes.end()) {
    invalid("{} holds '{}'. Save it as little-endian floats, integers or booleans.", name, *descr);
  }
  const std::size_t start = 8 + length_bytes + length;
  std::vector<std::int64_t> shape;
  double needed = size_of(known->first);
  for (const std::string& word : split(*axes, ',')) {
    if (trim(word).empty()) continue;
    shape.push_back(parse_integer(word).value_or(0));
    if (shape.back() < 1 || shape.size() > OPGATE_MAX_DIMS)
      invalid("{} has the unusable shape ({}).", name, *axes);
    needed *= static_cast<double>(shape.back());
  }
  if (needed > static_cast<double>(bytes.size() - start)) invalid("{} is cut short.", name);
  View view = dense_view(nullptr, known->first, shape);
  if (header.find("'fortran_order': True") != std::string_view::npos) {
    view.dense = false;
    for (int axis = 0; axis < view.ndim; ++axis) {
      view.strides[axis] = axis == 0 ? 1 : view.strides[axis - 1] * view.shape[axis - 1];
    }
  }
  return {view, start};
}

void load_npy(const fs::path& path, const View& into) {
  if (!fs::exists(path))
    invalid("there is no input file {}. Its path counts from the suite's folder.", path.string());
  std::string bytes = read_bytes(path, limits::tensor_bytes);
  NpyArray array = parse_npy(bytes, path.string());
  if (shape_text(array.view) != shape_text(into)) {
    invalid("{} has the shape {}, and the tensor {}.", path.string(), shape_text(array.view),
            shape_text(into));
  }
  if (is_floating(array.view.dtype) && !is_floating(into.dtype)) {
    invalid("{} holds floats, and the tensor integers.", path.string());
  }
  bytes.erase(0, array.start);  // which also aligns the elements
  array.view.data = bytes.data();
  copy_elements(array.view, into);
}

void save_npy(const fs::path& path, const View& from) {
  const auto* known =
      std::find_if(npy_dtypes.begin(), npy_dtypes.end(), [&](auto d) { return d.first == from.dtype; });
  const auto [dtype, descr] = known != npy_dtypes.end() ? *known : npy_dtypes[1];
  std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}", descr, shape_text(from));
  constexpr std::size_t preamble = 10;
  header.append(63 - (preamble + header.size()) % 64, ' ').push_back('\n');
  std::string bytes(npy_magic);
  bytes += {1, 0, static_cast<char>(header.size() & 0xFF), static_cast<char>(header.size() >> 8)};
  bytes += header;
  const std::size_t start = bytes.size();
  bytes.resize(start + static_cast<std::size_t>(from.elements * size_of(dtype)));
  copy_elements(from, dense_view(bytes.data() + start, dtype, {from.shape, from.shape + from.ndim}));
  write_atomically(path, bytes);
}

}  // namespace opgate::worker
