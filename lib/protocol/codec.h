// Messages on the wire. A frame is a 4-byte length, a word, a newline, and JSON or, for a failure, plain
// text.
#pragma once

#include "protocol/messages.h"

namespace opgate::protocol {

/// The descriptor on which a worker finds its end of the socket.
inline constexpr int worker_descriptor = 3;

/// The word of a reply.
enum class Status {
  ok,
  unsupported,  ///< the case is skipped
  failed,       ///< the case fails, and the worker can go on
  broken,       ///< the case fails, and the worker's device is lost
  invalid,      ///< the suite or an operator is at fault: exit 2
  wrong_tree,   ///< a side would load the other side's code: exit 2, in the base too
  taken,        ///< the card allows one process alone, and another has it
};
constexpr auto names_of(Status) {
  return std::to_array<std::string_view>(
      {"ok", "unsupported", "failed", "broken", "invalid", "wrong-tree", "taken"});
}

struct Frame {
  std::string word;
  std::string body;
};

std::string frame_bytes(const Frame& frame);
/// Takes the first frame off `buffer`, once all of it is there. Throws Error where the bytes are no frame.
std::optional<Frame> take_frame(std::string& buffer);

/// Defined for every request and reply. decode throws Error.
template <class Message>
std::string encode(const Message& message);
template <class Message>
Message decode(std::string_view body);

}  // namespace opgate::protocol
