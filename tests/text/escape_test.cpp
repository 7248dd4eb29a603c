#include "text/escape.h"

#include <gtest/gtest.h>

namespace opgate {
namespace {

TEST(Escape, PlainTextIsValidAndInert) {
  EXPECT_EQ(plain("a\x1b[2Jb\r\nc\td"), "a?[2Jb c d");
  EXPECT_EQ(plain("é\xff\xc0\x80\xed\xa0\x80\xe2\x80"), "é????????");
  EXPECT_EQ(plain_lines("  ::stop\nstd::vector ##[group]"), "  ?:stop\nstd::vector ## [group]");
}

TEST(Escape, ClipCutsBetweenCharacters) {
  EXPECT_EQ(clip("µµµµ", 8), "µµµµ");
  EXPECT_EQ(clip("µµµµ", 6), "µ…");
  EXPECT_EQ(clip("µµµµ", 2), "");
}

TEST(Escape, OrdinaryProseStaysProse) {
  const std::string prose = "It's 12.3% slower (+11.9% to +12.8%): 2.6e-4, at 2950 GB/s; why?";
  EXPECT_EQ(markdown_text(prose), prose);
}

TEST(Escape, WhatAForgeWouldActOnBecomesCode) {
  for (const std::string word : {"@team", "#12",  "!12",    "~label",    "%v1",  "&5",  "$x$",
                                 "GH-12", "a.io", "www.-a", "http://a",  ":a:b", "<b>", "[a](b)",
                                 "*a*",   "_a_",  "/close", "deadbeef1", "1.",   "-",   "a\\b"}) {
    EXPECT_EQ(markdown_text(word + " now"), word == "1." ? "`1`. now" : "`" + word + "` now");
  }
}

TEST(Escape, CodeCannotBeClosedFromInside) {
  EXPECT_EQ(markdown_code("a``b|c"), "``` a``b∣c ```");
  EXPECT_EQ(markdown_block("```\n/close", "sh"), "````sh\n```\n /close\n````\n");
}

TEST(Escape, CsvKeepsNumbersAndDefusesFormulas) {
  EXPECT_EQ(csv_field("-1.5"), "-1.5");
  EXPECT_EQ(csv_field("+2%"), "+2%");
  EXPECT_EQ(csv_field(""), "");
  EXPECT_EQ(csv_field("-1+cmd"), "'-1+cmd");
  EXPECT_EQ(csv_field(" =A(\"1\",2)"), "\"' =A(\"\"1\"\",2)\"");
}

}  // namespace
}  // namespace opgate
