#pragma once

#include <optional>

#include "attncost/core/engine_rules.hpp"

namespace attncost::vllm {

// What vLLM makes of `--dtype auto` on the scenario's GPU.
DType automatic_dtype(const Scenario& scenario, const VllmRuntime& runtime, DType declared);

// Why it would not start, if the cause is not a lack of memory.
std::optional<EngineFault> fault(const Scenario& scenario, const VllmRuntime& runtime);

}  // namespace attncost::vllm
