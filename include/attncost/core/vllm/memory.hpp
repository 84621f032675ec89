#pragma once

#include "attncost/core/cache.hpp"
#include "attncost/core/memory.hpp"

namespace attncost::vllm {

// The server's settings, with its defaults for the scenario's GPU filled in.
struct ServerSettings {
  Tokens step;
  Count max_sequences;
  double utilization;
};
ServerSettings server_settings(const Scenario& scenario, const VllmRuntime& runtime);

// What the pool charges for the batch.
CacheUse cache_of(const Scenario& scenario, const Shard& shard, const VllmRuntime& runtime);

bool has_mxfp4_experts(const Scenario& scenario);

// What the batch needs. vLLM itself takes its whole budget, and `pool` says what that comes to.
MemoryUse memory(const Scenario& scenario, const Shard& shard, const VllmRuntime& runtime);

}  // namespace attncost::vllm
