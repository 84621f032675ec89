#include "attncost/core/torch/memory.hpp"

#include "attncost/core/torch/inference.hpp"
#include "attncost/core/torch/layer_cache.hpp"
#include "attncost/core/torch/training.hpp"

namespace attncost::torch {
namespace {

bool has_sparse_pattern(const Model& model) {
  return model.any_mixer([](const Mixer& mixer) {
    const auto heads = heads_of(mixer);
    const auto* window = heads ? std::get_if<WindowReach>(&heads->reach) : nullptr;
    return window != nullptr && (window->stride || window->global_tokens > 0);
  });
}

// A quantized matrix is expanded, one at a time, for a product over many tokens.
Term dequantized_matrix(const Scenario& scenario, const Shard& shard) {
  Count largest = 0;
  for (const LayerGroup& group : scenario.model->groups) {
    for (const Weight& weight : group.weights) {
      largest = std::max(largest, shard.share(weight.outputs * weight.inputs, weight.max_ways));
    }
  }
  return {"dequantized matrix",
          Kind::activations,
          {{"values", largest}},
          scenario.precision.model,
          Confidence::assumed};
}

void add_cuda_overhead(MemoryUse& use, const Scenario& scenario, const TorchRuntime& runtime) {
  const Bytes working = use.tensor_peak - use.largest[Kind::weights];
  use.add_overhead(lump("CUDA context and libraries", Kind::overhead, runtime.cuda_context,
                        Confidence::calibrated));
  use.add_overhead(lump("allocator slack", Kind::overhead, working.scaled(runtime.allocator_slack),
                        Confidence::assumed));
  if (!scenario.model->style.traced) {
    use.add_overhead(lump("margin for untraced activations", Kind::overhead,
                          use.largest[Kind::activations].scaled(runtime.untraced_margin),
                          Confidence::assumed));
  }
}

}  // namespace

std::vector<std::string> untraced_parts(const Scenario& scenario) {
  std::vector<std::string> parts;
  if (!scenario.model->style.traced) parts.emplace_back("this model's activations");
  if (scenario.gpus() > 1) parts.emplace_back("several GPUs");
  if (scenario.training && scenario.training->loss != Loss::plain) parts.emplace_back("this loss");
  if (!has_dynamic_cache(scenario)) parts.emplace_back("this kind of cache");
  if (scenario.weights->is_quantized()) parts.emplace_back("quantized products");
  if (has_sparse_pattern(*scenario.model)) parts.emplace_back("global or strided attention");
  return parts;
}

MemoryUse memory(const Scenario& scenario, const Shard& shard, const TorchRuntime& runtime,
                 Detail detail) {
  const bool cuda = scenario.device == Device::cuda;
  // The traces are from the CPU, and CUDA's differences are read from PyTorch's source.
  const Confidence traced = cuda ? Confidence::calibrated : Confidence::exact;
  const Confidence confidence = std::max(
      untraced_parts(scenario).empty() ? traced : Confidence::assumed, scenario.model->confidence);
  Ops ops(scenario.device, scenario.computed_precision().autocast, confidence);

  std::vector<Term> lasting;
  if (!scenario.training) lasting = scenario.weights->terms(shard);
  if (scenario.weights->is_quantized()) lasting.push_back(dequantized_matrix(scenario, shard));
  if (cuda) {
    lasting.push_back(
        lump("cuBLAS workspace (CUDA)", Kind::activations, runtime.blas_workspace, confidence));
    lasting.back().copies = {"threads", scenario.training ? 2 : 1};  // backward runs in its own
  }
  ops.ledger.hold_forever(lasting);

  Bytes wasted;
  if (scenario.training) {
    walk_training(ops, scenario, shard);
  } else {
    wasted = walk_inference(ops, scenario, shard);
  }
  MemoryUse use = ops.ledger.result(detail);
  use.cache_wasted = wasted;
  if (cuda) add_cuda_overhead(use, scenario, runtime);
  return use;
}

}  // namespace attncost::torch
