#include "attncost/core/shard.hpp"

#include <algorithm>

namespace attncost {

Count Shard::layers_of(const LayerGroup& group) const {
  return std::ranges::lower_bound(group.positions, end_layer) -
         std::ranges::lower_bound(group.positions, first_layer);
}

}  // namespace attncost
