#pragma once

#include <optional>
#include <string>

#include "attncost/core/memory.hpp"
#include "attncost/core/provenance.hpp"

namespace attncost {

// The shell command that starts the scenario's server, if its engine is one and takes its length.
std::optional<std::string> launch_command(const Scenario& scenario, const MemoryUse& memory,
                                          Notes& notes);

}  // namespace attncost
