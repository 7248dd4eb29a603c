#include "sources/providers/worker_group.h"

#include <algorithm>

#include "support/text.h"

namespace opgate::sources {

Unavailable Unavailable::from_environment() {
  const std::string cause = "OPGATE_WITHOUT switches it off";
  Unavailable unavailable;
  for (const std::string& word : split(variable("OPGATE_WITHOUT").value_or(""), ',')) {
    if (word == "cupti") {
      unavailable.cupti = cause;
    } else if (word == "ipc") {
      unavailable.sharing = cause;
    } else if (word == "processes") {
      unavailable.sharing = unavailable.processes = cause;
    } else if (word != "counters" && word != "fork") {  // which the worker sees to
      fail("OPGATE_WITHOUT takes cupti, counters, fork, ipc and processes, not '{}'.", word);
    }
  }
  return unavailable;
}

std::int64_t arena_step(const Device& device) {
  constexpr std::int64_t page = 2 << 20;
  return std::clamp<std::int64_t>(device.memory_bytes.value_or(0) / 32 / page, 1, 1024) * page;
}

WorkerGroup::WorkerGroup(const std::vector<const Checkout*>& sides, Target target, Unavailable& unavailable)
    : unavailable_(unavailable), referee_(*sides.front(), target, Worker::Job::referee, "referee") {
  for (const Checkout* checkout : sides) {
    sides_.emplace_back(*checkout, target, Worker::Job::side,
                        sides.size() > 1 && sides_.empty() ? "base" : "head");
  }
}

void WorkerGroup::kill() {
  for (Worker& worker : sides_) worker.stop();
  referee_.stop();
}

void WorkerGroup::stop() {
  kill();
  for (Worker& worker : sides_) worker.reap();
  referee_.reap();
}

void WorkerGroup::give_cpu_to(std::optional<std::size_t> index) {
  if (is_gpu(device().kind)) return;
  if (referee_.alive()) referee_.process().suspend();
  for (std::size_t other = 0; other < sides_.size(); ++other) {
    if (other != index && sides_[other].alive()) sides_[other].process().suspend();
  }
}

void WorkerGroup::start_missing() {
  std::vector<Worker*> starting;
  const bool new_referee = shares_buffers() && !referee_.alive();
  if (new_referee) {
    kill();  // what the sides have mapped is gone with the old one
    arena_ = {};
  }
  for (Worker& worker : sides_) {
    if (!worker.alive()) starting.push_back(&worker);
  }
  if (new_referee) starting.push_back(&referee_);
  for (Worker* worker : starting) {
    if (unavailable_.processes) worker->reap();
  }
  for (Worker* worker : starting) worker->launch(!unavailable_.cupti);
  for (Worker* worker : starting) worker->await_ready();
}

void WorkerGroup::start() {
  if (!try_start()) fail("the card has stopped taking more than one process. Run again.");
}

bool WorkerGroup::try_start() {
  if (unavailable_.processes && sides_.size() > 1) return false;
  try {
    start_missing();
  } catch (const WorkerFailure& taken) {
    if (unavailable_.processes) throw Error(taken.what());
    unavailable_.sharing = unavailable_.processes = "the card's compute mode is exclusive";
    stop();
    return try_start();
  }
  // One timer's figures are never compared with another's, so where one side lacks CUPTI all go without.
  for (const Worker& worker : sides_) {
    const std::string& refusal = worker.opened().timer_note;
    if (unavailable_.cupti || refusal.empty()) continue;
    if (unavailable_.timer_is_settled) fail("CUPTI stopped working during the run: {}. Run again.", refusal);
    unavailable_.cupti = refusal;
  }
  for (Worker& worker : sides_) {
    if (unavailable_.cupti && worker.opened().environment.timer == Timer::cupti) worker.stop();
  }
  start_missing();
  return true;
}

void WorkerGroup::share_arena(std::int64_t bytes) {
  if (arena_.bytes < bytes) {
    for (Worker& worker : sides_) {
      if (std::exchange(worker.arena_bytes, 0) > 0)
        worker.process().ask(protocol::MapArena{}, internal_timeout);
    }
    arena_ = {};
    arena_ = referee_.process().ask(protocol::Allocate{bytes, true}, internal_timeout);
    if (arena_.token.empty()) unavailable_.sharing = "the system gives no handle for shared memory";
  }
  for (Worker& worker : sides_) {
    if (!shares_buffers() || worker.arena_bytes == arena_.bytes) continue;
    try {
      worker.process().ask(protocol::MapArena{arena_}, internal_timeout);
      worker.arena_bytes = arena_.bytes;
    } catch (const WorkerFailure& failure) {
      if (!worker.alive()) throw;
      unavailable_.sharing = failure.what();
    }
  }
  if (shares_buffers()) return;
  stop();
  start();
}

void WorkerGroup::reserve(std::int64_t bytes) {
  if (shares_buffers()) share_arena(bytes);
  for (Worker& worker : sides_) {
    if (shares_buffers() || worker.arena_bytes >= bytes) continue;
    worker.arena_bytes = 0;
    worker.arena_bytes = worker.process().ask(protocol::Allocate{bytes, false}, internal_timeout).bytes;
  }
}

}  // namespace opgate::sources
