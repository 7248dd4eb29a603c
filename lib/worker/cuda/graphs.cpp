#include <map>

#include "worker/cuda/loops.h"
#include "worker/cuda/runtime.h"

namespace opgate::worker {
namespace {

class CudaGraphs final : public Graphs {
 public:
  explicit CudaGraphs(cudaStream_t stream) : stream_(stream) {}

  void begin_capture() override {
    require_cuda(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal), "CUDA reports");
  }

  void end_capture(int graph) override {
    cudaGraph_t captured = nullptr;
    require_cuda(cudaStreamEndCapture(stream_, &captured), "CUDA reports");
    const std::shared_ptr<CUgraph_st> owner(captured, cudaGraphDestroy);
    cudaGraphExec_t made = nullptr;
    require_cuda(cudaGraphInstantiateWithFlags(&made, captured, cudaGraphInstantiateFlagAutoFreeOnLaunch),
                 "CUDA reports");
    graphs_[graph] = {made, cudaGraphExecDestroy};
  }

  void abandon_capture() override {
    cudaGraph_t captured = nullptr;
    if (cudaStreamEndCapture(stream_, &captured) == cudaSuccess) cudaGraphDestroy(captured);
    cudaGetLastError();  // the caller reports why the capture failed
  }

  std::size_t captured_nodes() override {
    cudaStreamCaptureStatus status{};
    cudaGraph_t graph = nullptr;
    require_cuda(cudaStreamGetCaptureInfo(stream_, &status, nullptr, &graph), "CUDA reports");
    if (status != cudaStreamCaptureStatusActive) fail("one of its CUDA calls is not allowed in a capture");
    std::size_t nodes = 0;
    require_cuda(cudaGraphGetNodes(graph, nullptr, &nodes), "CUDA reports");
    return nodes;
  }

  void replay(int graph) override {
    require_cuda(cudaGraphLaunch(graphs_.at(graph).get(), stream_), "the GPU reports");
  }

  void copy(Span to, const char* from) override { launch_copy(to, from, stream_); }

  double time_ns(const std::function<void()>& queue) override {
    record(start_, stream_);
    queue();
    record(end_, stream_);
    wait_for_gpu();
    return ns_between(start_, end_);
  }

 private:
  cudaStream_t stream_;
  std::map<int, std::shared_ptr<CUgraphExec_st>> graphs_;
  Event start_ = make_event();
  Event end_ = make_event();
};

}  // namespace

std::unique_ptr<Graphs> make_cuda_graphs(cudaStream_t stream) {
  return std::make_unique<CudaGraphs>(stream);
}

}  // namespace opgate::worker
