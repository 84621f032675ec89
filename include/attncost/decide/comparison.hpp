#pragma once

#include <optional>
#include <string>
#include <vector>

#include "attncost/core/provenance.hpp"
#include "attncost/decide/check.hpp"

namespace attncost {

// What a check is held to beside its own budgets.
struct Yardstick {
  const Baseline* baseline = nullptr;
  std::optional<double> max_increase;  // as a share
};

// A gate that cannot pass by accident: it is refused if it would compare nothing. `described` has
// the scenario's inputs and basis.
Check check_scenario(const Deployment& deployment, const std::string& name, Snapshot described,
                     const Yardstick& yardstick, Notes& notes);

// The figures alone, for a baseline.
Check record_scenario(const Deployment& deployment, Snapshot described);

// How a check's scenarios stand to its baseline's.
struct Comparison {
  std::string baseline;
  std::vector<std::string> added;
  std::vector<std::string> removed;
};

// Unless the check `has_all` of its file's scenarios, none counts as removed.
Comparison compare_scenarios(const std::vector<std::string>& names, const Baseline& baseline,
                             bool has_all);

}  // namespace attncost
