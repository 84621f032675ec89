#include "attncost/core/model.hpp"

#include <algorithm>

#include "attncost/core/overloaded.hpp"

namespace attncost {

Count Model::layers() const {
  Count total = 0;
  for (const LayerGroup& group : groups) total += group.count();
  return total;
}

Count Model::parameters() const {
  Count total = 0;
  for (const Weight& weight : weights) total = checked_sum(total, weight.elements());
  for (const LayerGroup& group : groups) {
    for (const Weight& weight : group.weights) {
      total = checked_sum(total, checked_product(weight.elements(), group.count()));
    }
  }
  return total;
}

Count Model::active_parameters() const {
  Count total = 0;
  for (const Weight& weight : weights) {
    if (weight.role != Role::tower) total += weight.elements();
  }
  for (const LayerGroup& group : groups) {
    for (const Weight& weight : group.weights) {
      total += active_elements(weight, group) * group.count();
    }
  }
  return total;
}

bool Model::has_experts() const {
  return std::ranges::any_of(groups,
                             [](const LayerGroup& group) { return group.experts.has_value(); });
}

bool Model::has_scan() const {
  return any_mixer([](const Mixer& mixer) {
    const auto* recurrent = std::get_if<Recurrent>(&mixer);
    return recurrent != nullptr && recurrent->scan != Scan::none;
  });
}

bool Model::has_recurrent_layers() const {
  return any_mixer([](const Mixer& mixer) { return std::holds_alternative<Recurrent>(mixer); });
}

Count active_elements(const Weight& weight, const LayerGroup& group) {
  if (weight.role == Role::tower || weight.idle) return 0;
  if (weight.role != Role::experts || !group.experts) return weight.elements();
  return weight.elements() / group.experts->count * group.experts->per_token;
}

std::optional<Heads> heads_of(const Mixer& mixer) {
  return match(
      mixer, [](const Recurrent&) { return std::optional<Heads>(); },
      [](const Attention& of) {
        return std::optional(
            Heads{of.heads, of.key_dim, of.value_dim, of.reach, of.indexer, of.compression});
      },
      [](const LatentAttention& of) {
        return std::optional(Heads{of.heads, of.key_dim, of.value_dim, of.reach, of.indexer});
      });
}

}  // namespace attncost
