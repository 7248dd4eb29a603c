// Answers opgate's requests. One process can be the referee, a side or, where memory cannot be shared, both.
#pragma once

#include <future>

#include "protocol/codec.h"
#include "worker/launcher.h"
#include "worker/referee.h"

namespace opgate::worker {

class Server {
 public:
  using Send = std::function<void(const protocol::Frame&)>;
  Server(opgate_script_loader load_script, Send send) : load_script_(load_script), send_(std::move(send)) {}

  /// A failure is an answer too, so this does not throw.
  protocol::Frame answer(const protocol::Frame& request);

 private:
  template <class... Requests>
  std::string dispatch(const protocol::Frame& request);
  [[nodiscard]] bool device_is_lost();

  protocol::Done serve(const protocol::Hello& request);
  protocol::Done serve(const protocol::LoadProvider& request);
  Catalog serve(const protocol::ListCatalog& request);
  protocol::Opened serve(const protocol::OpenDevice& request);
  protocol::Description serve(const protocol::Describe& request);
  protocol::ArenaHandle serve(const protocol::Allocate& request);
  protocol::Done serve(const protocol::Stage& request);
  protocol::Done serve(const protocol::Prepare& request);
  protocol::Inspection serve(const protocol::Inspect& request);
  std::map<std::string, Leniency> serve(const protocol::MeasureLeniency& request);
  protocol::Done serve(const protocol::Dump& request);
  protocol::Conditions serve(const protocol::Survey& request);
  double serve(const protocol::TimeCopy& request);
  protocol::Done serve(const protocol::MapArena& request);
  std::vector<std::string> serve(const protocol::ListCandidates& request);
  protocol::Done serve(const protocol::SetUp& request);
  protocol::Done serve(const protocol::FirstCall& request);
  protocol::Called serve(const protocol::FinishCall& request);
  protocol::Called serve(const protocol::CallOnce& request);
  protocol::Samples serve(const protocol::RepeatCalls& request);
  protocol::Done serve(const protocol::RecallOutputs& request);
  protocol::Profiled serve(const protocol::LoadProfiler& request);
  protocol::Profiled serve(const protocol::ProfileCalls& request);
  protocol::Done serve(const protocol::CollectKernels& request);
  protocol::Done serve(const protocol::CompileKernels& request);
  protocol::Done serve(const protocol::TearDown& request);
  void release_arena();

  opgate_script_loader load_script_;
  Send send_;
  std::unique_ptr<Registry> registry_;
  std::future<std::unique_ptr<Backend>> opening_;
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Stopwatch> stopwatch_;
  Memory shift_;
  Memory arena_;
  std::unique_ptr<Referee> referee_;
  std::unique_ptr<Launcher> launcher_;
};

}  // namespace opgate::worker
