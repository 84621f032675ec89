#pragma once

#include <optional>
#include <vector>

#include "attncost/core/provenance.hpp"
#include "attncost/core/scenario.hpp"
#include "attncost/core/traffic.hpp"

namespace attncost {

// The cache that one of a log's requests takes on average, when it ends.
struct LayoutUse {
  CacheLayout layout;
  Bytes per_request;
  double share_used;           // that holds real tokens
  std::optional<Count> users;  // needs a GPU
};

struct TraceCache {
  Traffic traffic;
  Tokens reserved;
  std::vector<LayoutUse> layouts;
  std::optional<double> prefix_hit_rate;
};

// `scenario` is at the log's longest request, which sets the memory that is not cache.
TraceCache cache_for_traffic(const Scenario& scenario, Traffic traffic,
                             std::optional<Tokens> reserved, Notes& notes);

}  // namespace attncost
