#pragma once

#include <algorithm>
#include <vector>

#include "attncost/core/model.hpp"

namespace attncost {

// Tensor parallelism needs the fast links inside one machine.
inline constexpr Count kGpusInANode = 8;

// How many GPUs each kind of parallelism spans.
struct Parallelism {
  Count tensor = 1;
  Count pipeline = 1;
  Count context = 1;
  Count data = 1;
  bool experts = false;  // whole experts are dealt out, where each would be sliced
};

// The part of a model that one GPU holds.
struct Shard {
  Count first_layer;
  Count end_layer;
  bool has_embedding;
  bool has_head;
  Count tensor_ways;
  Count later_stages;
  Count expert_copies_shared = 1;  // data-parallel copies that divide the experts among them

  // This GPU's share of a width or of a number of heads. With more GPUs than heads, each head is
  // copied.
  [[nodiscard]] Count share(Count whole, Count max_ways = kAnyWays) const {
    return tensor_ways == 1 ? whole : ceil_div(whole, std::min(tensor_ways, max_ways));
  }
  [[nodiscard]] Count layers_of(const LayerGroup& group) const;
  // Whether a weight from outside the layers lies here. A tied table lies at both ends.
  [[nodiscard]] bool holds_outside(Role role, bool tied) const {
    if (role == Role::head || role == Role::norm) return has_head;
    return has_embedding || (role == Role::embedding && tied && has_head);
  }
};

}  // namespace attncost
