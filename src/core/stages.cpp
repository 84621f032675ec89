#include "attncost/core/stages.hpp"

#include <algorithm>

#include "attncost/core/llamacpp/memory.hpp"
#include "attncost/core/parallelism.hpp"

namespace attncost {
namespace {

// Spare layers go to the stages before the last, which has the output head to hold.
Count end_of_even_stage(Count stage, Count stages, Count layers) {
  const Count first_with_spare = stages - 1 - layers % stages;
  return (stage + 1) * (layers / stages) +
         std::clamp<Count>(stage + 1 - first_with_spare, 0, layers % stages);
}

}  // namespace

Shard whole_stack(const Scenario& scenario) {
  // A server's data-parallel copies share one set of experts, with or without --ep.
  const bool shares_experts = !splits_by_layers(*scenario.engine);
  return {0,
          scenario.model->layers(),
          true,
          true,
          scenario.parallelism.tensor,
          0,
          shares_experts ? scenario.parallelism.data : 1};
}

std::vector<Shard> stages_of(const Scenario& scenario) {
  const Shard whole = whole_stack(scenario);
  const Count stages = scenario.parallelism.pipeline;
  const Count layers = whole.end_layer;
  // llama.cpp shares out only what it offloads, and counts the head as one layer more.
  const bool offloads = scenario.engine->is<LlamaCppRuntime>();
  const Count on_host = offloads ? llamacpp::host_part(scenario).end_layer : 0;

  std::vector<Shard> shards;
  Shard shard = whole;
  for (Count stage = 0; stage < stages; ++stage, shard.first_layer = shard.end_layer) {
    const Count end = offloads ? on_host + ceil_div((stage + 1) * (layers + 1 - on_host), stages)
                               : end_of_even_stage(stage, stages, layers);
    shard.end_layer = std::min(end, layers);
    shard.has_embedding = stage == 0;
    shard.has_head = offloads ? end > layers : stage == stages - 1;
    shard.later_stages = stages - 1 - stage;
    const auto covers = [&](const Shard& earlier) {
      return std::ranges::all_of(scenario.model->groups, [&](const LayerGroup& group) {
        return earlier.layers_of(group) >= shard.layers_of(group);
      });
    };
    if (shard.has_head || std::ranges::none_of(shards, covers)) shards.push_back(shard);
    if (shard.has_head) break;
  }
  return shards;
}

}  // namespace attncost
