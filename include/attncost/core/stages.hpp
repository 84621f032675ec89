#pragma once

#include <vector>

#include "attncost/core/scenario.hpp"

namespace attncost {

// What a GPU would hold if the pipeline had one stage.
Shard whole_stack(const Scenario& scenario);

// The pipeline's stages, without those that hold no more than an earlier one.
std::vector<Shard> stages_of(const Scenario& scenario);

}  // namespace attncost
