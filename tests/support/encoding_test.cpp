#include "support/encoding.h"

#include "fails_with.h"

namespace opgate {
namespace {

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    const std::string low_first{static_cast<char>(unit & 0xFFU), static_cast<char>(unit >> 8U)};
    bytes += big_endian ? std::string(low_first.rbegin(), low_first.rend()) : low_first;
  }
  return bytes;
}

TEST(Encoding, EveryListedFormGivesTheSameText) {
  const std::string wanted = "a,5 µs €\nb\nc\n";
  EXPECT_EQ(decode_text("a,5 µs €\r\nb\rc\n", "file"), wanted);
  EXPECT_EQ(decode_text("\uFEFF" + wanted, "file"), wanted);
  EXPECT_EQ(decode_text("a,5 \xB5s \x80\r\nb\rc\n", "file"), wanted);
  for (const bool big_endian : {false, true}) {
    EXPECT_EQ(decode_text(utf16(u"a,5 µs €\r\nb\rc\n", big_endian), "file"), wanted);
    EXPECT_EQ(decode_text(utf16(u"\uFEFFa,5 µs €\r\nb\rc\n", big_endian), "file"), wanted);
  }
}

/// ICU's detector takes the first of these for Latin-1.
TEST(Encoding, ValidUtf8IsNeverTakenForAnythingElse) {
  for (const std::string text :
       {"version = 1\n# Die Schwelle ist in den meisten der Messungen nicht zu eng, und die anderen werden "
        "geprüft.\n",
        "µ", "Ã©", "時間,値\n", ""})
    EXPECT_EQ(decode_text(text, "file"), text);
}

TEST(Encoding, BinaryAndCutFilesAreRefusedByName) {
  EXPECT_TRUE(fails_with("file: not a text file", [] { decode_text(std::string("ELF\0\1", 5), "file"); }));
  EXPECT_TRUE(fails_with("file: not a text file", [] { decode_text(utf16(u"ab", false) + "c", "file"); }));
}

}  // namespace
}  // namespace opgate
