#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "attncost/core/engine.hpp"
#include "attncost/core/gpu.hpp"
#include "attncost/core/training.hpp"
#include "attncost/core/weight_store.hpp"

namespace attncost {

enum class AttentionKind : std::uint8_t { flash, standard };
enum class Device : std::uint8_t { cuda, cpu };

struct Precision {
  DType model = kBf16;            // of weights that are not quantized, and of what they produce
  std::optional<DType> autocast;  // of matrix products, under mixed precision
  DType cache = kBf16;

  [[nodiscard]] DType products() const { return autocast.value_or(model); }
};

struct CacheSettings {
  CacheLayout layout = CacheLayout::exact;
  Count block_size = 1;
  Tokens reserved;  // for each sequence, under the reserved layout
};

// A server's settings. Where one is empty, the engine's default holds.
struct Serving {
  std::optional<Count> max_sequences;
  std::optional<double> utilization;
  std::optional<Count> gpu_layers;
  bool shared_cache = false;
};

// What a server would be told to load.
struct ModelAddress {
  // A Hub repository or a path; empty if there is neither, or the model was changed.
  std::string location;
  std::string revision;       // empty for the usual one
  std::string gguf;           // a file there; empty for any other format
  std::string weight_format;  // if it is not the checkpoint's own
  bool is_on_hub = false;
};

// One model, run one way. It is cheap to copy, so that limits and advice can vary it.
struct Scenario {
  std::shared_ptr<const Model> model;
  std::shared_ptr<const WeightStore> weights;
  std::shared_ptr<const Engine> engine;
  std::shared_ptr<const Gpu> gpu;  // may be null
  std::shared_ptr<const ModelAddress> address;
  Tokens prompt;
  Tokens output;
  Count batch = 1;
  Precision precision;
  bool dtype_is_given = false;  // else each engine has its default
  bool cache_dtype_is_given = false;
  AttentionKind attention = AttentionKind::flash;
  CacheSettings cache;
  std::optional<Tokens> prefill_chunk;
  Device device = Device::cuda;
  Parallelism parallelism;
  bool split_is_given = false;  // else it follows from the number of GPUs
  Serving serving;
  std::optional<Training> training;

  [[nodiscard]] Tokens length() const { return prompt + output; }
  [[nodiscard]] bool is_hypothetical() const {
    return model->context && length() > model->context->tokens;
  }
  // Under FSDP, mixed precision keeps the shards in fp32 and gathers them in 16 bits.
  [[nodiscard]] Precision computed_precision() const {
    const bool gathers_low = training && training->is_fsdp && precision.autocast;
    return gathers_low ? Precision{*precision.autocast, {}, precision.cache} : precision;
  }
  // Context-parallel GPUs hold copies of the model too, so ZeRO and FSDP divide among them.
  [[nodiscard]] Count training_copies() const { return parallelism.data * parallelism.context; }
  [[nodiscard]] Count gpus() const {
    // In inference, it is the tensor-parallel GPUs that divide the context.
    return parallelism.tensor * parallelism.pipeline * (training ? parallelism.context : 1) *
           parallelism.data;
  }
};

}  // namespace attncost
