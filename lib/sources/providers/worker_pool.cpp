#include "sources/providers/worker_pool.h"

namespace opgate::sources {

WorkerPool::WorkerPool(const Checkout& head, const Checkout* base, Target target) {
  if (is_gpu(target.kind) && !built_with_cuda())
    fail(
        "--device cuda: this opgate was built without CUDA. Build it with the toolkit, or use --device cpu.");
  if (is_gpu(target.kind) && visible_gpus() == 0) {
    fail(
        "--device cuda: no NVIDIA GPU is visible here. Check nvidia-smi and CUDA_VISIBLE_DEVICES, or use "
        "--device cpu.");
  }
  alone_.head.emplace(std::vector{&head}, target, unavailable);
  if (base != nullptr) {
    alone_.base.emplace(std::vector{base}, target, unavailable);
    if (pair_.emplace(std::vector{base, &head}, target, unavailable).try_start()) return;
    pair_.reset();
    alone_.base->start();
    stop();
  }
  alone_.head->start();
}

std::vector<WorkerGroup*> WorkerPool::groups() {
  std::vector<WorkerGroup*> groups;
  for (std::optional<WorkerGroup>* group : {&pair_, &alone_.head, &alone_.base}) {
    if (*group) groups.push_back(&**group);
  }
  return groups;
}

WorkerGroup& WorkerPool::use(bool paired, Side side) {
  WorkerGroup& group = paired ? *pair_ : *alone_[side];
  stop_all_but(&group);
  return group;
}

void WorkerPool::stop_all_but(const WorkerGroup* kept) {
  for (WorkerGroup* group : groups()) {
    if (group != kept) group->stop();
  }
}

void WorkerPool::kill() {
  for (WorkerGroup* group : groups()) group->kill();
}

}  // namespace opgate::sources
