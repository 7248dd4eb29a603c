#include "text/table.h"

#include <gtest/gtest.h>

#include "text/escape.h"
#include "text/units.h"

namespace opgate {
namespace {

TEST(Units, RoundingCarriesIntoTheNextUnit) {
  EXPECT_EQ(format_time(999.4), "999 ns");
  EXPECT_EQ(format_time(999.6), "1.00 µs");
  EXPECT_EQ(format_time(9'996), "10.0 µs");
  EXPECT_EQ(format_time(Estimate{2e9, 1.99e9, 2.04e9}), "2.00 s ±2.0%");
  EXPECT_EQ(format_bytes(32 << 20), "32.0 MiB");
  EXPECT_EQ(format_change(0.9999), "0.0%");
  EXPECT_EQ(format_error(2.61e-4), "2.6e-4");
}

TEST(Table, AlignsAndDropsEmptyColumnsExceptInCsv) {
  Table table({{"case", Column::name}, {"unused"}, {"time", Column::figure}});
  table.add({"a,b", "", {"1.50 µs", Tone::bad}});
  table.add({"longer", "", "9 s"});
  EXPECT_EQ(table.text(), "case       time\na,b     1.50 µs\nlonger      9 s\n");
  EXPECT_NE(table.text(true).find("\x1b[1;31m1.50 µs\x1b[0m"), std::string::npos);
  EXPECT_EQ(table.markdown(), "| case | time |\n| :-- | --: |\n| `a,b` | 1.50 µs |\n| `longer` | 9 s |\n");
  EXPECT_EQ(table.csv(), "case,unused,time\n\"a,b\",,1.50 µs\nlonger,,9 s\n");
}

TEST(Table, AlignsWideAndCombiningCharactersAsATerminalShowsThem) {
  EXPECT_EQ(display_width("行列積"), 6U);
  EXPECT_EQ(display_width("🚀"), 2U);
  EXPECT_EQ(display_width("e\u0301"), 1U);
  EXPECT_EQ(display_width("µs\x1b\xff"), 4U);  // the last two are shown as question marks
  Table table({{"case"}, {"time", Column::figure}});
  table.add({"行列積", "1 s"});
  table.add({"cafe\u0301", "2 s"});
  EXPECT_EQ(table.text(), "case    time\n行列積   1 s\ncafe\u0301     2 s\n");
}

}  // namespace
}  // namespace opgate
