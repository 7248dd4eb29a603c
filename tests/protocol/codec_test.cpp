#include "protocol/codec.h"

#include <cmath>

#include "fails_with.h"

namespace opgate::protocol {
namespace {

TEST(Frames, ComeOutWholeHoweverTheBytesArrive) {
  const std::string body("two\nlines\0and a zero", 20);
  std::string buffer;
  std::vector<std::string> taken;
  for (const char byte : frame_bytes({"failed", body}) + frame_bytes({"ok", ""})) {
    buffer += byte;
    if (const std::optional<Frame> frame = take_frame(buffer))
      taken.push_back(frame->word + ":" + frame->body);
  }
  EXPECT_EQ(taken, (std::vector<std::string>{"failed:" + body, "ok:"}));
  EXPECT_EQ(buffer, "");
}

TEST(Frames, StrayTextIsRefusedAndNotWaitedFor) {
  std::string printed = "hello from a kernel\n";
  EXPECT_TRUE(fails_with("claims to be", [&] { take_frame(printed); }));
  std::string without_a_line("\2\0\0\0ok", 6);
  EXPECT_TRUE(fails_with("first line", [&] { take_frame(without_a_line); }));
  EXPECT_TRUE(fails_with("count", [] { decode<RepeatCalls>(R"({"count": "five"})"); }));
}

TEST(Messages, KeepEveryBitOfADigestAndSumsThatAreNotFinite) {
  const Inspection sent{
      {{.error_2 = HUGE_VAL, .error_4 = NAN, .reference_2 = 0.1 + 0.2}}, {}, UINT64_MAX - 1};
  const auto received = decode<Inspection>(encode(sent));
  EXPECT_EQ(received.digest, sent.digest);
  EXPECT_EQ(received.outputs.at(0).error_2, HUGE_VAL);
  EXPECT_TRUE(std::isnan(received.outputs.at(0).error_4));
  EXPECT_EQ(received.outputs.at(0).reference_2, 0.1 + 0.2);
}

TEST(Messages, KeepTheTypesOfAProblemsValues) {
  const Problem problem{"op",
                        "f16",
                        {{"n", std::int64_t{1} << 60}},
                        {{"a", 1.0}, {"b", true}, {"c", std::string("1")}},
                        "wide"};
  EXPECT_TRUE(decode<Stage>(encode(Stage{{problem}})).staging.problem == problem);
}

TEST(Messages, CarryANameThatIsNotUtf8) {
  const Called sent{.reports = {{"kernel", "caf\xE9"}}};
  EXPECT_TRUE(decode<Called>(encode(sent)).reports.at("kernel").starts_with("caf"));
}

}  // namespace
}  // namespace opgate::protocol
