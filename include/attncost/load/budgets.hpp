#pragma once

#include "attncost/core/figures.hpp"
#include "attncost/load/settings.hpp"

namespace attncost {

// Memory and latency are read only where a model is run, so that a budget on nothing is noticed.
Budgets load_budgets(Settings& settings, bool runs_a_model);
// As a share: 0.1 for 10%.
std::optional<double> load_max_increase(Settings& settings);

}  // namespace attncost
