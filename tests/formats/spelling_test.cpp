// Dates, numbers and units as people write them.
#include <gmock/gmock.h>

#include "formats/decimal.h"
#include "formats/time_unit.h"
#include "support/error.h"
#include "text/parse_moment.h"

namespace opgate::formats {
namespace {

std::string moment_text(std::string_view text, DayOrder order = DayOrder::unknown) {
  const std::optional<Moment> moment = parse_moment(text, order);
  return moment ? format_moment(*moment) : "none";
}

TEST(Dates, InManySpellingsAreOneDay) {
  for (const char* text :
       {"2026-03-25", " 2026/3/25 ", "2026.03.25", "20260325", "25.03.2026", "25/03/2026", "3/25/26",
        "25-Mar-2026", "25 March 2026", "March 25th, 2026", "Wed, 25 Mar 2026", "25MAR2026"}) {
    EXPECT_EQ(moment_text(text), "2026-03-25T00:00:00Z") << text;
  }
}

TEST(Dates, WithTimesAndOffsetsAreOneMoment) {
  for (const char* text : {"2026-03-25T14:30:00Z", "2026-03-25 14:30", "2026-03-25T14:30:00.123456",
                           "20260325T143000Z", "2026-03-25T20:00:00+05:30", "2026-03-26T00:30:00+10",
                           "2026-03-25 09:30:00 -0500", "3/25/2026 2:30 PM", "Wed Mar 25 15:30:00 2026 +0100",
                           "Wed, 25 Mar 2026 14:30:00 GMT", "1774449000", "1774449000123"}) {
    EXPECT_EQ(moment_text(text), "2026-03-25T14:30:00Z") << text;
  }
  EXPECT_EQ(moment_text("2026-03-25 12:05 am"), "2026-03-25T00:05:00Z");
}

TEST(Dates, ThatCouldBeTwoAreNotGuessed) {
  EXPECT_EQ(moment_text("03/04/2026"), "none");
  EXPECT_EQ(moment_text("03/04/2026", DayOrder::day_first), "2026-04-03T00:00:00Z");
  EXPECT_EQ(moment_text("04/04/2026"), "2026-04-04T00:00:00Z");
  EXPECT_EQ(day_order_of("03/25/2026"), DayOrder::month_first);
  EXPECT_THAT([] { require_moment("03/04/2026", "--since"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("ambiguous")));
}

TEST(Dates, AreNotRefsOrImpossibleDays) {
  for (const char* text : {"", "main", "v1.2.3", "1.2.3", "HEAD~3", "2026-02-30", "2026-03-25 25:00",
                           "2026-03-25 10:00 CST", "42"}) {
    EXPECT_EQ(moment_text(text), "none") << text;
  }
}

TEST(Dates, AreNotMadeUpFromTooFewParts) {
  for (const char* text : {"3/2026", "2026-13", "202631", "2026-03", "March 2026", "14:30", "2026-03-45"})
    EXPECT_EQ(moment_text(text), "none") << text;
}

TEST(Numbers, TakeEitherMarkAndGroupedDigits) {
  for (const char* text : {"1234567.5", "1,234,567.5", "1 234 567.5", "1'234'567.5", "1.2345675E+06"}) {
    EXPECT_EQ(parse_decimal(text, '.'), 1234567.5) << text;
  }
  for (const char* text : {"1234567,5", "1.234.567,5", "1\u202f234\u202f567,5", "1,2345675E+06"}) {
    EXPECT_EQ(parse_decimal(text, ','), 1234567.5) << text;
  }
  for (const char* text : {"", "1,23", "12,34,567", "nan", "inf", "1e999", "1 2"})
    EXPECT_FALSE(parse_decimal(text, '.')) << text;
}

TEST(Numbers, SayWhereTheyReadTwoWays) {
  EXPECT_TRUE(reads_two_ways("1,234"));
  EXPECT_TRUE(reads_two_ways("123.456"));
  for (const char* text : {"0,234", "1234,567", "1,23", "1,234,567"})
    EXPECT_FALSE(reads_two_ways(text)) << text;
  EXPECT_EQ(proven_mark("1.234.567"), ',');
  EXPECT_FALSE(proven_mark("1234"));
}

TEST(Units, ConvertAndAreNeverGuessed) {
  EXPECT_EQ(time_unit("µs")->to_ns(1.5), 1500);
  EXPECT_EQ(time_unit("Seconds")->to_ns(2), 2e9);
  EXPECT_EQ(time_unit("ns/op")->to_ns(7), 7);
  EXPECT_EQ(time_unit("iter/sec")->to_ns(4), 2.5e8);
  EXPECT_EQ(time_unit("GB/s")->to_ns(2), time_unit("MB/s")->to_ns(2000));
  EXPECT_EQ(time_unit("GB/s")->to_ns(2), time_unit("Gb/s")->to_ns(16));
  for (const char* name : {"", "m", "B/op", "allocs/op", "cycles", "%", "ms/km", "ss"})
    EXPECT_FALSE(time_unit(name)) << name;
}

}  // namespace
}  // namespace opgate::formats
