#pragma once

#include <optional>
#include <string>

#include "attncost/core/scenario.hpp"

namespace attncost {

// Why the scenario's engine would refuse to start.
struct EngineFault {
  std::string setting;  // the one to change
  std::string reason;
};
std::optional<EngineFault> engine_fault(const Scenario& scenario);

// The same work on the same GPUs under another engine, with that engine's own cache and split.
// Empty if it would refuse.
std::optional<Scenario> under_engine(Scenario scenario, std::shared_ptr<const Engine> engine);

Count most_sequences(const Scenario& scenario);

// The dtypes that the engine gives the model and the cache when nobody chooses one.
DType default_dtype(const Scenario& scenario);
DType default_cache_dtype(const Scenario& scenario);

}  // namespace attncost
