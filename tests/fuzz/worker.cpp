// What a worker reads, and what it says: code under test runs there, and can write anything to the socket.
#include "protocol/codec.h"
#include "support/error.h"
#include "target.h"
#include "worker/npy.h"

namespace opgate::fuzz {
namespace {

void fuzz_npy(const std::string& bytes) {
  const auto [view, start] = worker::parse_npy(bytes, "input");
  const std::int64_t held = static_cast<std::int64_t>(bytes.size() - start) / size_of(view.dtype);
  for (std::int64_t i = 0; i < view.elements; ++i)
    require(view.offset(i) >= 0 && view.offset(i) < held, "every element lies in the file");
}

template <class Message>
bool decodes_as(const std::string& body) {
  std::string written;
  try {
    written = protocol::encode(protocol::decode<Message>(body));
  } catch (const Error&) {
    return false;
  }
  const Message reread = without_refusal([&] { return protocol::decode<Message>(written); });
  require(protocol::encode(reread) == written, "a message is read back as written");
  return true;
}

template <class... Messages>
void decode_as_each(const std::string& body) {
  if ((static_cast<int>(decodes_as<Messages>(body)) + ...) == 0) fail("the body is no message");
}

void fuzz_message(const std::string& body) {
  using namespace protocol;
  decode_as_each<Hello, LoadProvider, OpenDevice, Describe, Allocate, Stage, Prepare, Dump, MapArena,
                 ListCandidates, SetUp, CallOnce, RepeatCalls, Opened, Description, ArenaHandle, Inspection,
                 Conditions, Called, Samples, Catalog, double, std::vector<std::string>>(body);
}

void fuzz_frames(const std::string& bytes) {
  std::string buffer = bytes;
  std::string taken;
  while (const auto frame = protocol::take_frame(buffer)) taken += protocol::frame_bytes(*frame);
  require(taken + buffer == bytes, "frames lose no byte");
}

const Target npy_target("npy", fuzz_npy);
const Target message_target("message", fuzz_message);
const Target frames_target("frames", fuzz_frames);

}  // namespace
}  // namespace opgate::fuzz
