#pragma once

#include <vector>

#include "attncost/core/scenario.hpp"

namespace attncost::torch {

// `copies` tensors of one shape that the optimizer updates, as one GPU holds them.
struct TrainedTensor {
  Count rows;
  Count columns;
  Count copies;
  bool is_embedding = false;

  [[nodiscard]] Count elements() const { return rows * columns * copies; }
};

// Of one layer's weights, or of those outside the layers: the weights themselves, or LoRA's pairs.
std::vector<TrainedTensor> trained_among(const std::vector<Weight>& weights,
                                         const Training& training, const Shard& shard);
std::vector<TrainedTensor> trained_outside_layers(const Scenario& scenario, const Shard& shard);
std::vector<TrainedTensor> all_trained(const Scenario& scenario, const Shard& shard);
Count elements_of(const std::vector<TrainedTensor>& tensors);
DType trained_dtype(const Scenario& scenario);

}  // namespace attncost::torch
