#include "support/interrupt.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "support/error.h"

namespace opgate {
namespace {

std::atomic<int> deferrals{0};
std::atomic<bool> interrupt_seen{false};
int interrupt_event = -1;

void on_interrupt(int /*signal*/) {
  if (deferrals == 0) _exit(130);
  interrupt_seen = true;
  eventfd_write(interrupt_event, 1);
}

/// A handler, unlike SIG_IGN, is not inherited by the programs that opgate starts.
void on_failed_write(int /*signal*/) {}

}  // namespace

void install_interrupt_handlers() {
  interrupt_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (interrupt_event < 0) fail_errno("cannot watch for interrupts");
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, on_interrupt);
  if (std::signal(SIGHUP, on_interrupt) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // under nohup
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, on_failed_write);
}

bool interrupt_requested() {
  return interrupt_seen;
}

void throw_if_interrupted() {
  if (interrupt_seen) throw Interrupted();
}

int interrupt_descriptor() {
  return interrupt_event;
}

DeferInterrupts::DeferInterrupts() {
  ++deferrals;
}

DeferInterrupts::~DeferInterrupts() {
  --deferrals;
}

}  // namespace opgate
