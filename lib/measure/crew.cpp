#include "measure/crew.h"

#include <algorithm>

#include "support/text.h"

namespace opgate::measure {

Refusals Refusals::from_environment() {
  const std::string cause = "OPGATE_WITHOUT switches it off";
  Refusals refusals;
  for (const std::string& word : split(variable("OPGATE_WITHOUT").value_or(""), ',')) {
    if (word == "cupti") {
      refusals.cupti = cause;
    } else if (word == "ipc") {
      refusals.sharing = cause;
    } else if (word == "processes") {
      refusals.sharing = refusals.processes = cause;
    } else {
      fail("OPGATE_WITHOUT takes cupti, ipc and processes, not '{}'.", word);
    }
  }
  return refusals;
}

std::int64_t arena_step(const Device& device) {
  constexpr std::int64_t page = 2 << 20;
  return std::clamp<std::int64_t>(device.memory_bytes.value_or(0) / 32 / page, 1, 1024) * page;
}

Crew::Crew(const std::vector<const Checkout*>& sides, Target target, Refusals& refusals)
    : refusals_(refusals), referee_(*sides.front(), target, Member::Duty::referee, "referee") {
  for (const Checkout* checkout : sides) {
    sides_.emplace_back(*checkout, target, Member::Duty::side,
                        sides.size() > 1 && sides_.empty() ? "base" : "head");
  }
}

void Crew::kill() {
  for (Member& member : sides_) member.stop();
  referee_.stop();
}

void Crew::stop() {
  kill();
  for (Member& member : sides_) member.dismiss();
  referee_.dismiss();
}

void Crew::give_cpu_to(std::optional<std::size_t> seat) {
  if (sides_.front().opened().environment.device.kind != DeviceKind::cpu) return;
  if (referee_.alive()) referee_.process().suspend();
  for (std::size_t other = 0; other < sides_.size(); ++other) {
    if (other != seat && sides_[other].alive()) sides_[other].process().suspend();
  }
}

void Crew::launch_and_greet() {
  if (refusals_.processes && sides_.size() > 1) throw OneProcessOnly();
  std::vector<Member*> starting;
  const bool new_referee = shares_buffers() && !referee_.alive();
  if (new_referee) {
    stop();  // what the sides have mapped is gone with the old one
    arena_ = {};
  }
  for (Member& member : sides_) {
    if (!member.alive()) starting.push_back(&member);
  }
  if (new_referee) starting.push_back(&referee_);
  for (Member* member : starting) member->launch(!refusals_.cupti);
  for (Member* member : starting) member->greet();
}

void Crew::start() {
  try {
    launch_and_greet();
  } catch (const WorkerFailure& taken) {
    if (refusals_.processes) throw Error(taken.what());
    refusals_.sharing = refusals_.processes = "the card's compute mode is exclusive";
    stop();
    return start();
  }
  // One timer's figures are never compared with another's, so where one side lacks CUPTI all go without.
  for (const Member& member : sides_) {
    const std::string& refusal = member.opened().timer_note;
    if (refusals_.cupti || refusal.empty()) continue;
    if (refusals_.timer_is_settled) fail("CUPTI stopped working during the run: {}. Run again.", refusal);
    refusals_.cupti = refusal;
  }
  for (Member& member : sides_) {
    if (refusals_.cupti && member.opened().environment.timer == Timer::cupti) member.stop();
  }
  launch_and_greet();
}

void Crew::share_arena(std::int64_t bytes) {
  if (arena_.bytes < bytes) {
    for (Member& member : sides_) {
      if (std::exchange(member.arena_bytes, 0) > 0) member.process().ask(protocol::MapArena{}, housekeeping);
    }
    arena_ = {};
    arena_ = referee_.process().ask(protocol::Allocate{bytes, true}, housekeeping);
    if (arena_.token.empty()) refusals_.sharing = "the system gives no handle for shared memory";
  }
  for (Member& member : sides_) {
    if (!shares_buffers() || member.arena_bytes == arena_.bytes) continue;
    try {
      member.process().ask(protocol::MapArena{arena_}, housekeeping);
      member.arena_bytes = arena_.bytes;
    } catch (const WorkerFailure& failure) {
      if (!member.alive()) throw;
      refusals_.sharing = failure.what();
    }
  }
  if (shares_buffers()) return;
  stop();
  start();
}

void Crew::reserve(std::int64_t bytes) {
  if (shares_buffers()) share_arena(bytes);
  for (Member& member : sides_) {
    if (shares_buffers() || member.arena_bytes >= bytes) continue;
    member.arena_bytes = 0;
    member.arena_bytes = member.process().ask(protocol::Allocate{bytes, false}, housekeeping).bytes;
  }
}

}  // namespace opgate::measure
