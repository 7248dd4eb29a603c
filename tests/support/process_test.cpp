#include "support/process.h"

#include "fails_with.h"

namespace opgate {
namespace {

ProgramOutput shell(const std::string& command, std::string_view input = {}) {
  return run_program({{"sh", "-c", command}}, input);
}

TEST(Process, GivesBothStreamsAndTheStatusHoweverMuchIsWritten) {
  const std::string input(300'000, 'x');
  const ProgramOutput output = shell("tee /dev/stderr; exit 3", input);
  EXPECT_EQ(output.exit_code, 3);
  EXPECT_TRUE(output.out == input && output.err == input);
  EXPECT_EQ(shell("kill -TERM $$").exit_code, 143);
}

TEST(Process, DoesNotWaitForWhatTheProgramLeftRunning) {
  const ProgramOutput output =
      run_program({{"sh", "-c", "sleep 60 & echo done"}}, {}, std::chrono::seconds(30));
  EXPECT_FALSE(output.timed_out);
  EXPECT_EQ(output.out, "done\n");
}

TEST(Process, EndsAtItsTimeLimit) {
  EXPECT_TRUE(run_program({{"sleep", "60"}}, {}, std::chrono::milliseconds(10)).timed_out);
}

TEST(Process, ThatCannotStartIsAnErrorWithTheCause) {
  EXPECT_TRUE(fails_with("no-such-program: No such file", [] { run_program({{"no-such-program"}}); }));
}

}  // namespace
}  // namespace opgate
