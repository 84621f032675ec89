#pragma once

#include <string>
#include <vector>

#include "attncost/core/scenario.hpp"

namespace attncost {

// The cache that a server makes of whatever its budget leaves.
struct Pool {
  Bytes bytes;
  Count blocks = 0;
  Count block_tokens = 0;
  double concurrency = 0;  // requests of the scenario's length
  Tokens logged_tokens;
};

// Memory on one GPU.
struct MemoryUse {
  ByKind<Bytes> largest;  // each kind at its own high-water mark; overhead too
  Bytes tensor_peak;
  Bytes cache_wasted;
  Bytes on_host;                  // beside the GPU's memory, and not part of it
  std::optional<Bytes> capacity;  // what the engine may use of the GPU, if there is one
  std::optional<Pool> pool;
  const char* peak_phase = "";
  ByKind<Confidence> confidence;

  // Filled for Detail::terms.
  std::vector<Term> at_peak;             // sum to tensor_peak
  ByKind<std::vector<Term>> at_largest;  // sum to largest

  [[nodiscard]] Bytes total() const { return tensor_peak + largest[Kind::overhead]; }
  // These two need a capacity.
  [[nodiscard]] Bytes headroom() const { return *capacity - total(); }
  [[nodiscard]] bool fits() const { return total() <= *capacity; }
  [[nodiscard]] Bytes kind_at_peak(Kind kind) const;
  [[nodiscard]] Confidence peak_confidence() const;
  void add_overhead(const Term& term);
};

// A search needs only the totals, and gathering the terms takes longer than finding them.
enum class Detail : std::uint8_t { totals, terms };

// On the fullest GPU.
MemoryUse estimate_memory(const Scenario& scenario, Detail detail);

// For an engine whose tensors are all alive together.
MemoryUse held_together(std::vector<Term> terms, const char* phase);

}  // namespace attncost
