#include "attncost/core/vllm/memory.hpp"

#include <algorithm>

#include "attncost/core/vllm/block_pool.hpp"

namespace attncost::vllm {
namespace {

constexpr double kFastLinkBytesPerSecond = 400e9;
constexpr Count kLargestGraph = 512;

// Without --ep, each expert is sliced over all the GPUs that share the experts.
Count expert_width(const Experts& experts, const Scenario& scenario, const Shard& shard) {
  return scenario.parallelism.experts
             ? experts.width
             : ceil_div(shard.share(experts.width), shard.expert_copies_shared);
}

// What vLLM builds while it loads, and logs as part of the model.
void add_loading_buffers(std::vector<Term>& terms, const Scenario& scenario, const Shard& shard) {
  const Model& model = *scenario.model;
  const DType dtype = scenario.precision.model;
  Count rotary_size = 0;
  double expert_padding = 0;
  for (const LayerGroup& group : model.groups) {
    for (const Mixer& mixer : group.mixers) {
      if (const auto* attention = std::get_if<Attention>(&mixer)) rotary_size = attention->key_dim;
      const auto* latent = std::get_if<LatentAttention>(&mixer);
      if (latent == nullptr) continue;
      rotary_size = latent->rotary_dim;
      const Factor width{"K and V head size",
                         latent->key_dim - latent->rotary_dim + latent->value_dim};
      terms.push_back(
          {"latent projections, split for decoding",
           Kind::weights,
           {{"heads", shard.share(latent->heads)}, width, {"latent size", latent->latent_dim}},
           dtype,
           Confidence::calibrated,
           false,
           {"layers", shard.layers_of(group)}});
    }
    if (group.experts && has_mxfp4_experts(scenario)) {
      const Count width = expert_width(*group.experts, scenario, shard);
      expert_padding = static_cast<double>(round_up(width, 128) * round_up(model.hidden, 256)) /
                           static_cast<double>(width * model.hidden) -
                       1;
    }
  }
  terms.push_back(lump("padding of 4-bit experts", Kind::weights,
                       scenario.weights->bytes(shard, Role::experts).scaled(expert_padding),
                       Confidence::calibrated));
  if (model.style.positions == Positions::rotary && model.context) {
    const Factor size{"rotary size", static_cast<Count>(static_cast<double>(rotary_size) *
                                                        model.style.rotary_share)};
    terms.push_back(
        {"rotary table",
         Kind::weights,
         {{"positions", model.context->rotary_positions.value_or(model.context->tokens.value())},
          size},
         dtype,
         Confidence::calibrated});
  }
}

// The profile run is one step of the most tokens, and then sampling for the most sequences.
void add_profile_run(std::vector<Term>& terms, const Scenario& scenario, const Shard& shard,
                     const VllmRuntime& runtime) {
  const Model& model = *scenario.model;
  const ServerSettings settings = server_settings(scenario, runtime);
  const Factor tokens{"tokens in a step", settings.step.value()};
  const auto activations = [&](const char* name, const Shape& shape) {
    return Term{name, Kind::activations, shape, scenario.precision.model, Confidence::calibrated};
  };
  Count mlp_width = 0;
  Term workspace = activations("workspace of the experts", {{"none", 0}});
  for (const LayerGroup& group : model.groups) {
    if (group.dense)
      mlp_width =
          std::max(mlp_width, shard.share(group.dense->width) * (group.dense->gated ? 3 : 2));
    if (!group.experts || has_mxfp4_experts(scenario)) continue;  // their kernels keep none
    const Count width = expert_width(*group.experts, scenario, shard);
    const Count row = std::max(width * (group.experts->gated ? 2 : 1), model.hidden) +
                      std::max(width, model.hidden);
    // The copies that share the experts gather their tokens first.
    workspace.shape = {{tokens.name, tokens.value * shard.expert_copies_shared},
                       {"experts a token", group.experts->per_token},
                       {"values in a row", row}};
  }
  // A model with towers also keeps its input embeddings and the encoders' output.
  const bool has_towers = scenario.weights->bytes(shard, Role::tower) > Bytes();
  terms.push_back(workspace);
  terms.push_back(activations("hidden states",
                              {tokens, {"hidden", model.hidden}, {"buffers", has_towers ? 3 : 1}}));
  terms.push_back(
      lump("small buffers", Kind::activations, runtime.small_buffers, Confidence::calibrated));

  const Term layer = activations("one layer's activations",
                                 {tokens, {"values a token", mlp_width + 4 * model.hidden}});
  const DType sampled{"logits and the sampler's copies",
                      static_cast<std::int32_t>(runtime.sampler_bytes_per_logit * 100), 100};
  const Factor sequences{"sequences",
                         shard.has_head ? std::min(settings.max_sequences, tokens.value) : 0};
  const Term sampling{"sampling",
                      Kind::logits,
                      {sequences, {"vocabulary", model.vocabulary}},
                      sampled,
                      Confidence::calibrated};
  terms.push_back(std::ranges::max(layer, sampling, {}, &Term::bytes));
}

// Returns what lies outside the budget.
Bytes add_charged_overhead(MemoryUse& use, const Scenario& scenario, const Shard& shard,
                           const VllmRuntime& runtime) {
  const Gpu* gpu = scenario.gpu.get();
  const auto charge = [&](const char* name, Bytes bytes,
                          Confidence confidence = Confidence::calibrated) {
    use.add_overhead(lump(name, Kind::overhead, bytes, confidence));
  };
  const bool is_older = gpu != nullptr && gpu->is_older_than(kHopper);
  charge("CUDA libraries", is_older ? runtime.libraries : runtime.libraries_from_hopper);
  const Parallelism& split = scenario.parallelism;
  const bool has_fast_links =
      gpu == nullptr || gpu->link_bytes_per_second >= kFastLinkBytesPerSecond;
  const bool shares_experts =
      split.data > 1 && scenario.weights->bytes(shard, Role::experts) > Bytes();
  if (has_fast_links && (split.tensor > 1 || shares_experts)) {
    charge("communication buffers", runtime.communication_on_fast_links);
  } else if (split.tensor * split.pipeline > 1 || shares_experts) {
    charge("communication buffers", runtime.communication, Confidence::assumed);
  }
  // Graphs are captured for batches of up to twice the most sequences.
  const Count captured =
      std::min(2 * server_settings(scenario, runtime).max_sequences, kLargestGraph);
  const Bytes graphs =
      (runtime.graphs + runtime.graphs_per_layer * (shard.end_layer - shard.first_layer))
          .scaled(static_cast<double>(captured) / kLargestGraph);
  if (runtime.charges_graphs) charge("CUDA graphs", graphs);
  return runtime.cuda_context + (runtime.charges_graphs ? Bytes() : graphs);
}

Pool pool_of(Bytes available, const Blocks& blocks, const Scenario& scenario,
             const VllmRuntime& runtime) {
  Pool pool{.bytes = std::max(available, Bytes()), .block_tokens = blocks.block_tokens};
  if (blocks.per_request == Bytes()) return pool;
  pool.blocks = static_cast<Count>(pool.bytes.value() / blocks.block_bytes.value());
  pool.concurrency =
      (blocks.block_bytes * pool.blocks).as_double() / blocks.per_request.as_double();
  // The release that began to charge graphs also began to log tokens by the request.
  pool.logged_tokens = runtime.charges_graphs
                           ? scenario.length().scaled(pool.concurrency)
                           : Tokens(pool.blocks / blocks.groups) * blocks.block_tokens *
                                 scenario.parallelism.context;
  return pool;
}

}  // namespace

bool has_mxfp4_experts(const Scenario& scenario) {
  return scenario.weights->stores(Role::experts, "fp4") &&
         scenario.weights->stores(Role::experts, kInt8.name);
}

ServerSettings server_settings(const Scenario& scenario, const VllmRuntime& runtime) {
  const Gpu* gpu = scenario.gpu.get();
  // vLLM leaves the A100 out by name; it is the one large card from before Hopper.
  const bool is_large =
      gpu == nullptr || (gpu->memory >= kGiB * 70 && !gpu->is_older_than(kHopper));
  Tokens step(is_large ? 8192 : 2048);
  if (gpu != nullptr && gpu->memory >= kGiB * 160) step = Tokens(runtime.huge_gpu_step_tokens);
  step = std::max(step, Tokens(runtime.rules_for(scenario.model->type).least_step_tokens));
  const Count usual =
      std::min<Count>(is_large ? 1024 : 256, scenario.prefill_chunk.value_or(step).value());
  const Count sequences = std::max(scenario.serving.max_sequences.value_or(usual), scenario.batch);
  return {scenario.prefill_chunk.value_or(std::max(step, Tokens(sequences))), sequences,
          scenario.serving.utilization.value_or(runtime.utilization)};
}

CacheUse cache_of(const Scenario& scenario, const Shard& shard, const VllmRuntime& runtime) {
  return blocks_for(scenario, shard, runtime, server_settings(scenario, runtime).step).cache;
}

MemoryUse memory(const Scenario& scenario, const Shard& shard, const VllmRuntime& runtime) {
  const ServerSettings settings = server_settings(scenario, runtime);
  std::vector<Term> terms = scenario.weights->terms(shard);
  add_loading_buffers(terms, scenario, shard);
  add_profile_run(terms, scenario, shard, runtime);
  const Bytes before_cache = total_of(terms);
  const Blocks blocks = blocks_for(scenario, shard, runtime, settings.step);
  terms.insert(terms.end(), blocks.cache.terms.begin(), blocks.cache.terms.end());

  MemoryUse use = held_together(std::move(terms), "the profile run");
  use.cache_wasted = blocks.cache.wasted;
  const Bytes outside_budget = add_charged_overhead(use, scenario, shard, runtime);
  if (scenario.gpu) {
    const Bytes budget = scenario.gpu->memory.scaled(settings.utilization);
    use.pool =
        pool_of(budget - before_cache - use.largest[Kind::overhead], blocks, scenario, runtime);
    use.capacity = std::min(scenario.gpu->memory, budget + outside_budget);
  }
  use.add_overhead(lump("the null block", Kind::overhead, blocks.block_bytes, Confidence::exact));
  use.add_overhead(lump(runtime.charges_graphs ? "CUDA context" : "CUDA context and graphs",
                        Kind::overhead, outside_budget, Confidence::calibrated));
  return use;
}

}  // namespace attncost::vllm
