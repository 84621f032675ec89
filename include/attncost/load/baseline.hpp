#pragma once

#include <filesystem>

#include "attncost/core/baseline.hpp"

namespace attncost {

// From the JSON output of check, estimate or cost.
Baseline read_baseline(const std::filesystem::path& path);

}  // namespace attncost
