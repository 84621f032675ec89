#pragma once

#include <optional>
#include <vector>

#include "attncost/core/shard.hpp"

namespace attncost {

// Tensors that are stored alike and split over GPUs alike.
struct WeightClass {
  Role role;
  DType dtype;
  Count max_ways;
  bool is_scale = false;  // a quantization's scales, zero points and indices

  bool operator==(const WeightClass&) const = default;
};

// The weights as they lie in memory, summed so that any GPU's share is a quick look-up.
class WeightStore {
 public:
  explicit WeightStore(const Model& model);

  Confidence confidence = Confidence::exact;

  // `layer` is empty for a tensor outside the stack.
  void add(const WeightClass& stored_as, std::optional<Count> layer, Count elements);

  // The same weights, loaded in another dtype. What is quantized stays as it is.
  [[nodiscard]] WeightStore cast(DType from, DType to) const;

  [[nodiscard]] std::vector<Term> terms(const Shard& shard) const;
  [[nodiscard]] Bytes bytes(const Shard& shard, Role role) const;
  [[nodiscard]] bool is_quantized() const;
  [[nodiscard]] bool is_quantized(Role role) const;
  [[nodiscard]] bool stores(Role role, std::string_view dtype) const;

 private:
  struct Block {
    WeightClass stored_as;
    Count outside_layers = 0;
    std::vector<Count> by_layer;
  };
  [[nodiscard]] Count elements(const Block& block, const Shard& shard) const;

  Count layers_;
  bool tied_;

  std::vector<Block> blocks_;
};

}  // namespace attncost
