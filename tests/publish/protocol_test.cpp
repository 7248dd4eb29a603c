#include <gtest/gtest.h>

#include "publish/client.h"
#include "publish/signature.h"
#include "publish/stamp.h"
#include "publish/url.h"

namespace opgate::publish {
namespace {

TEST(Signature, MatchesThePublishedVectorOfStandardWebhooks) {
  const std::string key = signing_key("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw").value();
  EXPECT_EQ(sign(key, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, R"({"test": 2432232314})"),
            "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
}

TEST(Signature, PaddingIsNoPartOfTheKey) {
  EXPECT_EQ(signing_key("whsec_YQ=="), "a");
  EXPECT_EQ(signing_key("YWI"), "ab");
  for (const char* secret : {"whsec_", "whsec_Y", "whsec_Y=Q=", "whsec_a*bc"})
    EXPECT_FALSE(signing_key(secret)) << secret;
}

TEST(Paging, StaysOnTheHost) {
  const std::string here = "https://a.invalid/notes?page=1";
  EXPECT_EQ(
      next_page(here,
                R"(<https://a.invalid/x?page=9>; rel="last", <https://a.invalid/x?page=2>; rel="next")"),
      "https://a.invalid/x?page=2");
  for (const std::string there :
       {"https://b.invalid", "http://a.invalid", "https://a.invalid:8", "https://a.invalid@b.invalid", ""}) {
    EXPECT_EQ(next_page(here, "<" + there + "/x?page=2>; rel=next"), "https://a.invalid/notes?page=2");
  }
  EXPECT_FALSE(next_page(here, R"(<https://a.invalid/x>; rel="prev")"));
}

TEST(Throttling, TakesRetryAfterThenTheResetThenTheServicesLeast) {
  const auto wait = [](long status, std::map<std::string, std::string> headers) {
    return throttle_wait({status, std::move(headers)}, {Seconds(60)}, 1000).value_or(Seconds(-1)).count();
  };
  EXPECT_EQ(wait(429, {{"retry-after", "7"}, {"x-ratelimit-reset", "1030"}}), 7);
  EXPECT_EQ(wait(503, {{"retry-after", "Thu, 01 Jan 1970 00:17:00 GMT"}}), 20);
  EXPECT_EQ(wait(403, {{"x-ratelimit-remaining", "0"}, {"x-ratelimit-reset", "1030"}}), 30);
  EXPECT_EQ(wait(429, {{"x-ratelimit-remaining", "90"}, {"x-ratelimit-reset", "4000"}}), 60);
  EXPECT_EQ(wait(403, {{"x-ratelimit-remaining", "90"}, {"x-ratelimit-reset", "4000"}}), -1);
}

TEST(Stamp, KeepsItsSpelling) {
  const std::string line = "<!-- opgate 0123 abcdef0 2024-03-01T12:00:00Z -->";
  EXPECT_EQ(Stamp::of_comment("text\r\n" + line + "\r\n").value().commit, "abcdef0");
  EXPECT_FALSE(Stamp::of_comment("text\n> " + line));
  EXPECT_FALSE(Stamp::of_comment(line + "\nI disagree."));
}

TEST(Stamp, TheHeadDecidesWhereItIsKnownAndElseTheTime) {
  const Stamp early{"r", "aaaaaaa", "2024"};
  const Stamp late{"r", "bbbbbbb", "2025"};
  EXPECT_TRUE(may_replace(early, late, "aaaaaaa0123"));
  EXPECT_FALSE(may_replace(late, early, "ccccccc"));
  EXPECT_TRUE(may_replace(late, early, std::nullopt));
  EXPECT_FALSE(may_replace(early, late, std::nullopt));
}

}  // namespace
}  // namespace opgate::publish
