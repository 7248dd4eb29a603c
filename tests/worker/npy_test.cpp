// That NumPy reads these files, and writes ones that are read, is tested end to end.
#include "worker/npy.h"

#include "fails_with.h"

namespace opgate::worker {
namespace {

std::string npy_file(const std::string& descr, const std::string& shape, const std::string& data,
                     const std::string& fortran = "False") {
  const std::string header =
      "{'descr': '" + descr + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header + data;
}

TEST(Npy, AStridedTensorOfADtypeThatNumpyLacksComesBackAsFloats) {
  std::vector<std::uint16_t> room;
  for (const float value : {1.F, 2.F, -1.F, 3.F, 4.5F}) room.push_back(float_to_bf16(value));
  View strided = dense_view(room.data(), Dtype::bf16, {2, 2});
  strided.dense = false;
  strided.strides[0] = 3;
  const TemporaryFolder folder;
  save_npy(folder.path() / "x.npy", strided);
  const NpyArray saved = parse_npy(read_bytes(folder.path() / "x.npy"), "x.npy");
  EXPECT_EQ(saved.view.dtype, Dtype::f32);
  EXPECT_EQ(saved.start % 64, 0U);
  std::vector<double> values(4);
  load_npy(folder.path() / "x.npy", dense_view(values.data(), Dtype::f64, {2, 2}));
  EXPECT_EQ(values, (std::vector<double>{1, 2, 3, 4.5}));
}

TEST(Npy, ColumnMajorIsReadAsSuchAndAnotherShapeIsRefused) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "x.npy";
  write_atomically(file, npy_file("|i1", "(2, 3)", "\1\4\2\5\3\6", "True"));
  std::vector<int> values(6);
  load_npy(file, dense_view(values.data(), Dtype::i32, {2, 3}));
  EXPECT_EQ(values, (std::vector{1, 2, 3, 4, 5, 6}));
  EXPECT_TRUE(fails_with("(3, 2)", [&] { load_npy(file, dense_view(values.data(), Dtype::i32, {3, 2})); }));
}

TEST(Npy, ADamagedFileIsRefusedByName) {
  const std::string whole = npy_file("<f4", "(2,)", "12345678");
  for (std::size_t length = 0; length < whole.size(); ++length)
    EXPECT_TRUE(fails_with("x.npy", [&] { parse_npy(whole.substr(0, length), "x.npy"); })) << length;
  EXPECT_TRUE(fails_with("little-endian", [] { parse_npy(npy_file(">f4", "(1,)", "1234"), "x.npy"); }));
  EXPECT_TRUE(
      fails_with("cut short", [] { parse_npy(npy_file("<f4", "(4294967296, 4294967296)", ""), "x"); }));
}

}  // namespace
}  // namespace opgate::worker
