#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>

#include "attncost/core/term.hpp"

namespace attncost {

enum class CacheLayout : std::uint8_t { exact, paged, reserved };

// The floor: no copy, mask or rounding that a perfect engine could avoid.
struct IdealRuntime {};

// PyTorch running the code in transformers, one operator at a time.
struct TorchRuntime {
  Bytes cuda_context;
  Bytes blas_workspace;
  double allocator_slack;  // share of the tensors that come and go
  double untraced_margin;  // share of the activations, for a family whose code was never traced
};

// Where vLLM treats one type of model apart.
struct VllmTypeRules {
  bool refuses_fp16 = false;
  bool state_in_fp32 = false;
  Count least_step_tokens = 1;  // an image or a video that cannot be cut must fit one step
  std::string last_release;     // with code of its own for the type; empty if it has some still
};

// A budget, a profile run, and a pool of blocks in what is left.
struct VllmRuntime {
  double utilization;
  bool charges_graphs;
  Count batches_in_flight;
  Count state_blocks;          // that a request holds in a recurrent layer
  Count huge_gpu_step_tokens;  // the default on cards of 160 GiB and more
  double sampler_bytes_per_logit;
  Bytes small_buffers;
  Bytes cuda_context;
  Bytes libraries;
  Bytes libraries_from_hopper;
  Bytes communication;
  Bytes communication_on_fast_links;
  Bytes graphs;
  Bytes graphs_per_layer;
  double least_compute_capability = 0;
  bool state_follows_dtype = false;  // except in the types that say otherwise
  std::map<std::string, VllmTypeRules> by_model_type;

  [[nodiscard]] const VllmTypeRules& rules_for(const std::string& type) const {
    static const VllmTypeRules kUsual;
    const auto found = by_model_type.find(type);
    return found == by_model_type.end() ? kUsual : found->second;
  }
};

// Buffers that are all reserved at start-up.
struct LlamaCppRuntime {
  Count cell_padding;
  Count micro_batch;
  Count logical_batch;
  Count pipeline_input_copies;
  Bytes cuda_context;
};

using Runtime = std::variant<IdealRuntime, TorchRuntime, VllmRuntime, LlamaCppRuntime>;

// What a step's time goes to. The first ten are seconds at the hardware's peak rate, and an
// engine's constant says how many times longer it takes. The rest are counts, and the constant is
// the seconds that each takes.
enum class Work : std::uint8_t {
  weight_reads,
  expert_reads,
  cache_reads,
  unpacking,  // of quantized weights that the GPU cannot multiply as they are, for few tokens
  expanding,  // the same for a prompt's tokens
  activation_traffic,
  matrix_flops,
  expert_flops,
  attention_flops,
  link_traffic,
  layers,
  expert_layers,
  quantizing_layers,
  unified_memory_layers,
  all_reduces,
  sequences,
  token_layers,
};
inline constexpr std::array<std::string_view, 17> kWorkNames{
    "weight_reads",      "expert_reads",          "cache_reads",  "unpacking",
    "expanding",         "activation_traffic",    "matrix_flops", "expert_flops",
    "attention_flops",   "link_traffic",          "layers",       "expert_layers",
    "quantizing_layers", "unified_memory_layers", "all_reduces",  "sequences",
    "token_layers"};
using ByWork = std::array<double, kWorkNames.size()>;

struct LatencyModel {
  ByWork constants{};
  std::bitset<kWorkNames.size()> measured;  // the constants that some measurement bears on
  // The true figure lies within this factor of the estimate, nine times in ten.
  double tpot_spread = 1;
  double ttft_spread = 1;
  double experts_spread = 1;  // for both; experts' kernels differ more from one model to the next
};

struct Engine {
  std::string name;
  std::string description;
  std::string checked_against;
  CacheLayout cache_layout;
  Count block_size;
  Runtime runtime;
  LatencyModel latency;

  template <class Kind>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<Kind>(runtime);
  }
  [[nodiscard]] bool is_server() const { return is<VllmRuntime>() || is<LlamaCppRuntime>(); }
};

}  // namespace attncost
