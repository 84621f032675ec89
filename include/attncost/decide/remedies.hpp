#pragma once

#include <string>
#include <vector>

#include "attncost/core/scenario.hpp"

namespace attncost {

// A way to make a run fit, recomputed.
struct Remedy {
  std::string flags;
  Bytes tensor_peak;
  Bytes total;
  bool fits;
  Scenario scenario;  // the user's, with the flags
};

// Least disruptive first. If nothing fits, the one entry is the nearest miss.
std::vector<Remedy> remedies_for(const Scenario& scenario, bool allows_flash = true);

}  // namespace attncost
