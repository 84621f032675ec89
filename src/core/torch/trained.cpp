#include "attncost/core/torch/trained.hpp"

namespace attncost::torch {

std::vector<TrainedTensor> trained_among(const std::vector<Weight>& weights,
                                         const Training& training, const Shard& shard) {
  std::vector<TrainedTensor> trained;
  for (const Weight& weight : weights) {
    if (weight.role == Role::tower) continue;  // text gives it no gradient
    const bool splits_inputs =
        weight.projection == Projection::output || weight.projection == Projection::down;
    const Count outputs =
        splits_inputs ? weight.outputs : shard.share(weight.outputs, weight.max_ways);
    const Count inputs =
        splits_inputs ? shard.share(weight.inputs, weight.max_ways) : weight.inputs;
    if (!training.lora) {
      const bool is_table = weight.role == Role::embedding && weight.projection == Projection::none;
      trained.push_back({outputs, inputs, weight.copies, is_table});
    } else if (can_adapt(weight) && training.lora->adapts(weight.projection)) {
      trained.push_back({training.lora->rank, inputs, weight.copies});
      trained.push_back({outputs, training.lora->rank, weight.copies});
    }
  }
  return trained;
}

std::vector<TrainedTensor> trained_outside_layers(const Scenario& scenario, const Shard& shard) {
  std::vector<Weight> held;
  for (const Weight& weight : scenario.model->weights) {
    if (shard.holds_outside(weight.role, scenario.model->tied)) held.push_back(weight);
  }
  return trained_among(held, *scenario.training, shard);
}

std::vector<TrainedTensor> all_trained(const Scenario& scenario, const Shard& shard) {
  std::vector<TrainedTensor> all = trained_outside_layers(scenario, shard);
  for (const LayerGroup& group : scenario.model->groups) {
    const Count layers = shard.layers_of(group);
    if (layers == 0) continue;
    for (TrainedTensor tensor : trained_among(group.weights, *scenario.training, shard)) {
      tensor.copies *= layers;
      all.push_back(tensor);
    }
  }
  return all;
}

Count elements_of(const std::vector<TrainedTensor>& tensors) {
  Count sum = 0;
  for (const TrainedTensor& tensor : tensors) sum += tensor.elements();
  return sum;
}

DType trained_dtype(const Scenario& scenario) {
  return scenario.training->lora ? kFp32 : scenario.precision.model;
}

}  // namespace attncost::torch
