#include "attncost/core/weight_store.hpp"

#include <algorithm>
#include <numeric>

namespace attncost {
namespace {

const char* name_of_weights(const WeightClass& stored_as) {
  if (stored_as.is_scale) return "quantization scales";
  switch (stored_as.role) {
    case Role::embedding:
      return "embedding weights";
    case Role::head:
      return "output head weights";
    case Role::mixer:
      return "attention weights";
    case Role::feed_forward:
      return "feed-forward weights";
    case Role::experts:
      return "expert weights";
    case Role::router:
      return "router weights";
    case Role::norm:
      return "norm weights";
    case Role::tower:
      break;
  }
  return "vision and audio weights";
}

}  // namespace

WeightStore::WeightStore(const Model& model) : layers_(model.layers()), tied_(model.tied) {}

void WeightStore::add(const WeightClass& stored_as, std::optional<Count> layer, Count elements) {
  auto block = std::ranges::find(blocks_, stored_as, &Block::stored_as);
  if (block == blocks_.end()) {
    block = blocks_.insert(block, {stored_as, 0, std::vector<Count>(layers_)});
  }
  Count& sum = layer ? block->by_layer.at(*layer) : block->outside_layers;
  sum = checked_sum(sum, elements);
}

WeightStore WeightStore::cast(DType from, DType to) const {
  WeightStore store = *this;
  for (Block& block : store.blocks_) {
    if (block.stored_as.dtype == from && !block.stored_as.is_scale) block.stored_as.dtype = to;
  }
  return store;
}

Count WeightStore::elements(const Block& block, const Shard& shard) const {
  const bool holds_outside = shard.holds_outside(block.stored_as.role, tied_);
  const Count whole = std::accumulate(block.by_layer.begin() + shard.first_layer,
                                      block.by_layer.begin() + shard.end_layer,
                                      holds_outside ? block.outside_layers : 0);
  return ceil_div(shard.share(whole, block.stored_as.max_ways),
                  block.stored_as.role == Role::experts ? shard.expert_copies_shared : 1);
}

std::vector<Term> WeightStore::terms(const Shard& shard) const {
  std::vector<Term> terms;
  terms.reserve(blocks_.size());
  for (const Block& block : blocks_) {
    Count count = elements(block, shard);
    if (count == 0) continue;
    const char* name = name_of_weights(block.stored_as);
    const DType dtype = block.stored_as.dtype;
    auto term = std::ranges::find_if(
        terms, [&](const Term& known) { return known.name == name && known.dtype == dtype; });
    if (term == terms.end()) {
      terms.push_back({name, Kind::weights, {{"values", count}}, dtype, confidence});
    } else {
      term->shape = {{"values", count + term->shape.last().value}};
    }
  }
  return terms;
}

Bytes WeightStore::bytes(const Shard& shard, Role role) const {
  Bytes total;
  for (const Block& block : blocks_) {
    if (block.stored_as.role == role) total += block.stored_as.dtype.bytes(elements(block, shard));
  }
  return total;
}

bool WeightStore::stores(Role role, std::string_view dtype) const {
  return std::ranges::any_of(blocks_, [&](const Block& block) {
    return block.stored_as.role == role && block.stored_as.dtype.name == dtype;
  });
}

bool WeightStore::is_quantized() const {
  return is_quantized(Role::mixer) || is_quantized(Role::feed_forward) ||
         is_quantized(Role::experts);
}

bool WeightStore::is_quantized(Role role) const {
  return std::ranges::any_of(blocks_, [&](const Block& block) {
    const DType dtype = block.stored_as.dtype;
    return block.stored_as.role == role &&
           (dtype.bytes_per_element() < 2 || dtype == kInt32);  // AWQ and GPTQ pack into int32
  });
}

}  // namespace attncost
