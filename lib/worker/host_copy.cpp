#include "worker/host_copy.h"

namespace opgate::worker {

HostCopy::HostCopy(Backend& backend, const Stage& stage, const Problem& problem, std::uint64_t seed)
    : backend_(backend), stage_(stage), arguments_(stage.op().info, problem, DeviceKind::cpu) {
  arguments_.get().seed = seed;
  for (const StagedTensor& tensor : stage.tensors()) {
    View& view = views_.emplace_back(tensor.view);
    if (is_gpu(backend.kind())) {
      view.data = copies_.emplace_back(open_cpu()->allocate(tensor.data.bytes, false)).data.get();
      backend.transfer(view.data, tensor.data.data, tensor.data.bytes);
    }
    arguments_.add(*tensor.planned, view.data);
  }
}

void HostCopy::write_back(std::size_t tensor) {
  const Span on_device = stage_.tensors()[tensor].data;
  if (!copies_.empty()) backend_.transfer(on_device.data, views_[tensor].data, on_device.bytes);
}

}  // namespace opgate::worker
