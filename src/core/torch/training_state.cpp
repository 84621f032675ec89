#include "attncost/core/torch/training_state.hpp"

#include "attncost/core/torch/trained.hpp"

namespace attncost::torch {
namespace {

// bitsandbytes' 8-bit optimizers.
constexpr Count kSmallestQuantizedState = 4096;
constexpr Count kStateBlock = 256;
// DeepSpeed's default reduce_bucket_size, in elements.
constexpr Count kReduceBucket = 500'000'000;

class StateBuilder {
 public:
  StateBuilder(const Scenario& scenario, const Shard& shard)
      : scenario_(scenario),
        training_(*scenario.training),
        shard_(shard),
        tensors_(all_trained(scenario, shard)),
        trained_(elements_of(tensors_)),
        dtype_(trained_dtype(scenario)) {}

  TrainingState build() && {
    add_weights();
    add_gradient_buffers();
    add_optimizer();
    return std::move(state_);
  }

 private:
  [[nodiscard]] bool divides(Zero what) const {
    return scenario_.training_copies() > 1 && training_.zero >= what;
  }

  [[nodiscard]] Factor share(const char* name, Count whole, Zero what) const {
    return {name, divides(what) ? ceil_div(whole, scenario_.training_copies()) : whole};
  }

  void hold(const char* name, Kind kind, const Shape& shape, DType dtype,
            Confidence confidence = Confidence::exact) {
    state_.lasting.push_back(
        {name, kind, shape, dtype, std::max(confidence, scenario_.model->confidence)});
  }

  [[nodiscard]] Bytes gathered(const Shard& part) const {
    std::vector<Term> terms = scenario_.weights->terms(part);
    for (Term& term : terms) {
      if (term.dtype == scenario_.precision.model)
        term.dtype = scenario_.computed_precision().model;
    }
    return total_of(terms);
  }

  void add_weights() {
    for (Term term : scenario_.weights->terms(shard_)) {
      term.shape = {share("values", term.shape.last().value, Zero::weights)};
      state_.lasting.push_back(term);
    }
    if (training_.lora)
      hold("LoRA adapters", Kind::weights, {share("values", trained_, Zero::weights)}, kFp32);
    if (!divides(Zero::weights)) return;

    Shard part = shard_;
    part.end_layer = part.first_layer;
    state_.lasting.push_back(lump("gathered embedding and head", Kind::activations, gathered(part),
                                  Confidence::assumed));
    part.has_embedding = part.has_head = false;
    Bytes largest_layer;
    for (const LayerGroup& group : scenario_.model->groups) {
      part.first_layer = group.positions.front();
      part.end_layer = part.first_layer + 1;
      largest_layer = std::max(largest_layer, gathered(part));
    }
    state_.lasting.push_back(
        lump("gathered layer", Kind::activations, largest_layer, Confidence::assumed));
    (training_.is_fsdp ? state_.from_backward : state_.lasting)
        .push_back(lump("next layer, gathered ahead", Kind::activations, largest_layer,
                        Confidence::assumed));
  }

  void add_gradient_buffers() {
    const Factor values = share("values", trained_, Zero::gradients);
    state_.gradients_have_a_buffer = divides(Zero::gradients) || training_.accumulation_steps > 1;
    if (state_.gradients_have_a_buffer)
      hold("accumulated gradients", Kind::gradients, {values}, dtype_);
    if (scenario_.training_copies() == 1) return;
    if (training_.zero == Zero::nothing) {
      hold("DDP's gradient buckets", Kind::gradients, {values}, dtype_, Confidence::assumed);
    } else if (training_.is_fsdp) {
      add_whole_layer_gradients();
    } else {
      hold("gradients being reduced", Kind::gradients,
           {{"values", std::min(trained_, kReduceBucket)}}, dtype_, Confidence::assumed);
    }
  }

  // FSDP keeps a layer's gradients until the layer ends, while those of the one before are still
  // being reduced. The walk itself holds one tensor's.
  void add_whole_layer_gradients() {
    Count most = 0;
    for (const LayerGroup& group : scenario_.model->groups) {
      const std::vector<TrainedTensor> tensors = trained_among(group.weights, training_, shard_);
      Count largest = 0;
      for (const TrainedTensor& tensor : tensors)
        largest = std::max(largest, tensor.rows * tensor.columns);
      most = std::max(most, 2 * elements_of(tensors) - largest);
    }
    state_.from_backward.push_back({"two layers' gradients, not yet divided",
                                    Kind::gradients,
                                    {{"values", most}},
                                    training_.lora ? dtype_ : scenario_.computed_precision().model,
                                    Confidence::assumed});
  }

  void add_optimizer() {
    const Factor values = share("values", trained_, Zero::optimizer);
    const Factor moments{"moments", 2};
    switch (training_.optimizer) {
      case Optimizer::adamw:
        hold("AdamW state", Kind::optimizer, {moments, values}, dtype_);
        break;
      case Optimizer::adamw_master:
        hold("AdamW state", Kind::optimizer, {moments, values}, kFp32);
        if (dtype_ == kFp32) break;
        hold("fp32 master weights", Kind::optimizer, {values}, kFp32);
        state_.during_step.push_back(
            {"fp32 copy of the gradients", Kind::gradients, {values}, kFp32, Confidence::assumed});
        break;
      case Optimizer::adam_8bit:
        add_8bit_state(moments);
        break;
      case Optimizer::sgd_momentum:
        hold("momentum", Kind::optimizer, {values}, dtype_);
        break;
      case Optimizer::adafactor:
        add_adafactor_state();
        break;
      case Optimizer::sgd:
        break;
    }
  }

  void add_8bit_state(Factor moments) {
    Count small = 0;
    Count blocks = 0;
    for (const TrainedTensor& tensor : tensors_) {
      const Count size = tensor.rows * tensor.columns;
      // Trainer keeps an embedding's state in 32 bits.
      if (size < kSmallestQuantizedState || tensor.is_embedding) {
        small += tensor.elements();
      } else {
        blocks += ceil_div(size, kStateBlock) * tensor.copies;
      }
    }
    hold("8-bit Adam state", Kind::optimizer,
         {moments, share("values", trained_ - small, Zero::optimizer)}, kInt8, Confidence::assumed);
    hold("8-bit Adam's scales, embeddings and small tensors", Kind::optimizer,
         {moments, share("values", blocks + small, Zero::optimizer)}, kFp32, Confidence::assumed);
  }

  // transformers' Adafactor, which updates one tensor at a time, in fp32.
  void add_adafactor_state() {
    Count factors = 0;
    Count largest = 0;
    for (const TrainedTensor& tensor : tensors_) {
      factors += (tensor.rows + (tensor.columns > 1 ? tensor.columns : 0)) * tensor.copies;
      largest = std::max(largest, tensor.rows * tensor.columns);
    }
    hold("Adafactor's row and column means", Kind::optimizer,
         {share("values", factors, Zero::optimizer)}, kFp32);
    // The squared gradient and the update; a 16-bit gradient and weight are widened too.
    const Factor copies{"temporaries", dtype_ == kFp32 ? 2 : 4};
    state_.during_step.push_back({"Adafactor's temporaries",
                                  Kind::optimizer,
                                  {copies, {"values in the largest tensor", largest}},
                                  kFp32});
  }

  const Scenario& scenario_;
  const Training& training_;
  const Shard& shard_;
  std::vector<TrainedTensor> tensors_;
  Count trained_;
  DType dtype_;
  TrainingState state_;
};

}  // namespace

TrainingState training_state(const Scenario& scenario, const Shard& shard) {
  return StateBuilder(scenario, shard).build();
}

}  // namespace attncost::torch
