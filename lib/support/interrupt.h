// Ctrl-C and SIGTERM. They end the program at once with status 130, except where a DeferInterrupts is alive.
#pragma once

#include <exception>

namespace opgate {

struct Interrupted : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

/// Called once, from main. Also turns SIGPIPE and SIGXFSZ into ordinary write errors.
void install_interrupt_handlers();

bool interrupt_requested();
void throw_if_interrupted();
/// Becomes readable on an interrupt, for poll.
int interrupt_descriptor();

/// For work that has something to save or clean up. It must look at interrupt_requested() or
/// interrupt_descriptor() several times a second.
class DeferInterrupts {
 public:
  DeferInterrupts();
  DeferInterrupts(const DeferInterrupts&) = delete;
  DeferInterrupts& operator=(const DeferInterrupts&) = delete;
  ~DeferInterrupts();
};

}  // namespace opgate
