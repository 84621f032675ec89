#pragma once

#include "attncost/core/cache.hpp"

namespace attncost::llamacpp {

// How llama.cpp lays out the scenario's sequences.
struct Cells {
  Count streams;      // caches: one for each sequence, or one that all share
  Count full;         // cells in each
  Count windowed;     // the same for layers with a window; 0 if there is no such cache
  Count micro_batch;  // tokens that the graph is reserved for

  [[nodiscard]] Count of(const Reach& reach) const {
    return windowed == 0 || std::holds_alternative<FullReach>(reach) ? full : windowed;
  }
};

// Its -ub, which it cuts down to its -b.
Tokens micro_batch_of(const Scenario& scenario, const LlamaCppRuntime& runtime);
Cells cells_of(const Scenario& scenario, const LlamaCppRuntime& runtime);
CacheUse cache_of(const Scenario& scenario, const Shard& shard, const Cells& cells);

}  // namespace attncost::llamacpp
