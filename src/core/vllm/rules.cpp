#include "attncost/core/vllm/rules.hpp"

#include <fmt/format.h>

#include "attncost/core/vllm/memory.hpp"
#include "attncost/core/wording.hpp"

namespace attncost::vllm {
namespace {

using Refusal = std::optional<EngineFault>;

bool is_older_than(const Scenario& scenario, double capability) {
  return scenario.gpu && scenario.gpu->is_older_than(capability);
}

bool has_sparse_latents(const Model& model) {
  return model.any_mixer([](const Mixer& mixer) {
    const auto* latent = std::get_if<LatentAttention>(&mixer);
    return latent != nullptr && latent->indexer;
  });
}

Refusal gpu_fault(const Scenario& scenario, const VllmRuntime& runtime) {
  if (!scenario.gpu) return std::nullopt;
  if (scenario.gpu->unified_memory)
    return EngineFault{"gpu", "vLLM does not run on Apple's GPUs; use --engine llama.cpp"};
  const auto lacks = [&](const char* setting, const char* what, double capability,
                         const char* fix) {
    return EngineFault{
        setting,
        fmt::format("vLLM's {} compute capability {:.1f}, and the {} has {:.1f}; {}", what,
                    capability, scenario.gpu->title, *scenario.gpu->compute_capability, fix)};
  };
  if (is_older_than(scenario, runtime.least_compute_capability))
    return lacks("gpu", "builds need", runtime.least_compute_capability, "use --engine vllm-0.19");
  if (is_older_than(scenario, kHopper) && has_sparse_latents(*scenario.model))
    return lacks("gpu", "sparse attention needs", kHopper, "use a later card");
  if (!is_older_than(scenario, kAmpere)) return std::nullopt;
  if (has_mxfp4_experts(scenario)) return lacks("gpu", "MXFP4 needs", kAmpere, "use a later card");
  if (scenario.precision.model == kBf16)
    return lacks("dtype", "bf16 needs", kAmpere, "leave this out");
  if (scenario.precision.cache == kFp8)
    return lacks("kv-dtype", "fp8 cache needs", kAmpere, "leave this out");
  return std::nullopt;
}

Refusal sequences_fault(const Scenario& scenario, const VllmRuntime& runtime) {
  const Count wanted = scenario.serving.max_sequences.value_or(scenario.batch);
  if (const Tokens step = server_settings(scenario, runtime).step; step.value() < wanted) {
    return EngineFault{"prefill-chunk", fmt::format("a step must hold a token of each of {}",
                                                    counted(wanted, "sequence"))};
  }
  if (!scenario.serving.max_sequences || !scenario.gpu) return std::nullopt;
  if (!scenario.model->has_recurrent_layers()) return std::nullopt;
  const Count blocks = estimate_memory(scenario, Detail::totals).pool->blocks;
  if (blocks == 0 || blocks >= wanted) return std::nullopt;
  return EngineFault{
      "max-num-seqs",
      fmt::format("vLLM needs a block of recurrent state for each sequence, and would "
                  "have {}; give fewer, or leave this out",
                  grouped(blocks))};
}

}  // namespace

DType automatic_dtype(const Scenario& scenario, const VllmRuntime& runtime, DType declared) {
  const bool has_fp16 = !runtime.rules_for(scenario.model->type).refuses_fp16;
  if (is_older_than(scenario, kAmpere)) return has_fp16 ? kFp16 : kFp32;
  return declared == kFp16 && has_fp16 ? kFp16 : kBf16;
}

std::optional<EngineFault> fault(const Scenario& scenario, const VllmRuntime& runtime) {
  constexpr Count kKernelBlock = 16;
  const Precision& precision = scenario.precision;
  if (scenario.attention == AttentionKind::standard)
    return EngineFault{"attention",
                       "vLLM never holds the score matrix; use flash, or --engine transformers"};
  if (scenario.device == Device::cpu) return EngineFault{"device", "vLLM is modelled on GPUs only"};
  if (precision.cache != kFp8 &&
      precision.cache.bytes_per_element() != precision.model.bytes_per_element())
    return EngineFault{"kv-dtype", "vLLM is modelled with a cache in the model's dtype or in fp8"};
  if (precision.model == kFp16 && runtime.rules_for(scenario.model->type).refuses_fp16)
    return EngineFault{"dtype", fmt::format("vLLM does not run {} in fp16; use bf16 or fp32",
                                            scenario.model->type)};
  if (scenario.cache.block_size % kKernelBlock != 0)
    return EngineFault{"block-size",
                       fmt::format("vLLM's kernels need a multiple of {}", kKernelBlock)};
  const Refusal of_gpu = gpu_fault(scenario, runtime);
  return of_gpu ? of_gpu : sequences_fault(scenario, runtime);
}

}  // namespace attncost::vllm
