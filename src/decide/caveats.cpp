#include "attncost/decide/caveats.hpp"

#include <fmt/format.h>

#include "attncost/core/overloaded.hpp"
#include "attncost/core/torch/memory.hpp"
#include "attncost/core/wording.hpp"

namespace attncost {
namespace {

void add_context_caveats(const Scenario& scenario, Notes& notes) {
  const auto& context = scenario.model->context;
  if (!context) return;
  if (scenario.is_hypothetical()) {
    notes.warn(fmt::format("Hypothetical: {} has {}, so it cannot run {}.", scenario.model->name,
                           context->reason, counted(scenario.length().value(), "token")));
  } else if (context->confidence == Confidence::assumed) {
    notes.assume(fmt::format("The model works with {}.", context->reason));
  }
}

void add_torch_caveats(const Scenario& scenario, const TorchRuntime& runtime, Notes& notes) {
  if (const std::vector<std::string> parts = torch::untraced_parts(scenario); !parts.empty()) {
    notes.assume(fmt::format("No trace of the real code covers {}.", listed(parts, "or")));
  }
  if (scenario.model->style.has_no_flash && scenario.attention == AttentionKind::flash) {
    notes.assume("transformers has no sdpa path for this model, so it builds the score matrix.");
  }
  if (const auto& training = scenario.training; training && scenario.precision.model != kFp32) {
    if (training->is_fsdp && !training->lora)
      notes.assume(
          "The shards are 16-bit. Accelerate's mixed precision keeps them in fp32: that is --dtype "
          "amp.");
    if (scenario.weights->is_quantized())
      notes.assume(
          "What is not quantized stays 16-bit. prepare_model_for_kbit_training widens it: that is "
          "--dtype amp.");
  }
  if (scenario.model->has_scan()) {
    notes.assume(
        "The recurrent layers run in plain PyTorch. With fused scan kernels installed, they need "
        "far less.");
  }
  if (scenario.device == Device::cuda) {
    notes.assume(
        fmt::format("Allocator slack is {} of what is not weights. Tensors were traced on a CPU; "
                    "what CUDA adds is read from PyTorch's source.",
                    percent(runtime.allocator_slack)));
  }
}

}  // namespace

void add_caveats(const Scenario& scenario, Notes& notes) {
  add_context_caveats(scenario, notes);
  match(
      scenario.engine->runtime,
      [&](const IdealRuntime&) {
        notes.assume(
            "This is a floor, with no CUDA context or slack. Every real engine needs more, if what "
            "it keeps on the host is counted.");
      },
      [&](const TorchRuntime& runtime) { add_torch_caveats(scenario, runtime, notes); },
      [&](const VllmRuntime& runtime) {
        const std::string& type = scenario.model->type;
        if (const std::string& last = runtime.rules_for(type).last_release; !last.empty())
          notes.warn(fmt::format("vLLM has had no code of its own for {} since {}.", type, last));
        if (!scenario.gpu)
          notes.assume("vLLM's defaults for an H100. Add --gpu for the size of its cache pool.");
      },
      [&](const LlamaCppRuntime& runtime) {
        if (scenario.prefill_chunk > Tokens(runtime.logical_batch))
          notes.warn(fmt::format("llama.cpp cuts --prefill-chunk down to its usual -b, {}.",
                                 grouped(runtime.logical_batch)));
        if (scenario.device == Device::cuda)
          notes.assume(
              "llama.cpp's buffers were measured on a CPU, and are taken to be the same on a GPU.");
      });
  if (scenario.gpu && scenario.gpu->memory_confidence == Confidence::assumed) {
    notes.assume(fmt::format("The {} has {} for CUDA, a little under nvidia-smi's figure.",
                             scenario.gpu->title, readable(scenario.gpu->memory)));
  }
}

}  // namespace attncost
