#include "attncost/core/torch/training.hpp"

#include <tuple>

#include "attncost/core/torch/decoder.hpp"
#include "attncost/core/torch/loss.hpp"
#include "attncost/core/torch/trained.hpp"
#include "attncost/core/torch/training_state.hpp"

namespace attncost::torch {
namespace {

// What the forward pass of one planned layer leaves for its backward pass.
struct Trace {
  PlannedLayer layer;
  std::size_t mark;
  NodeId input_node;

  Tensor checkpoint;     // the layer's input
  Storage inner_inputs;  // those that the layers of a run hand to each other and save
  Count parameters_met = 0;
};

// One micro-batch, from its forward pass to the end of its backward pass.
class MicroBatch {
 public:
  MicroBatch(Ops& ops, const Scenario& scenario, const Shard& shard)
      : pass_(ops, scenario, shard,
              {0, ceil_div(scenario.prompt.value(), scenario.parallelism.context)}),
        checkpointing_(scenario.training->checkpointing),
        start_(ops.tape.size()) {}

  void forward() {
    Ops& ops = pass_.ops;
    const Model& model = *pass_.scenario.model;
    const Shape table_shape{{"vocabulary", model.vocabulary}, {"hidden", model.embedding_width}};
    const auto table_named = [&](const char* name) {
      Tensor table = pass_.weight(
          name, {{"vocabulary", pass_.shard.share(model.vocabulary)}, table_shape.last()});
      table.shape = table_shape;  // the logits are gathered from all GPUs
      return table;
    };
    ids_ = ops.constant("token ids and labels", pass_.per_token({"lists", 2}), kInt64);
    const Tensor table = pass_.shard.has_embedding ? table_named("embedding weights") : Tensor();
    Embedded embedded = embed(pass_, table);
    // Checkpoints hold the arguments of every layer.
    if (checkpointing_) arguments_ = {pass_.cos, pass_.sin, pass_.full_mask, pass_.window_mask};

    for (const PlannedLayer& layer : plan_layers(model, pass_.shard))
      forward_layer(layer, embedded.hidden);
    layers_end_ = ops.tape.size();
    output_ = finish_stack(pass_, std::move(embedded));
    if (pass_.shard.has_head) {
      const bool shared = model.tied && pass_.shard.has_embedding;
      output_ = compute_loss(pass_, output_, shared ? table : table_named("output head weights"));
    }
    ops.leave_autocast();
  }

  void backward(const std::vector<Term>& held_for_layers) {
    Ops& ops = pass_.ops;
    const Count met_outside_layers = pass_.parameters_met;
    ops.ledger.enter_phase("the start of backward");
    if (output_.needs_gradient())
      ops.tape.give_gradient(output_.node, ops.ledger.allocate(output_.storage.term()));
    ops.tape.run_back_to(layers_end_);
    ops.ledger.enter_phase("backward");
    ops.ledger.hold_forever(held_for_layers);
    for (; !traces_.empty(); traces_.pop_back()) backward_layer(traces_.back());
    arguments_ = {};
    pass_.cos = pass_.sin = pass_.full_mask = pass_.window_mask = {};
    ops.ledger.enter_phase("the end of backward");
    ops.tape.run_back_to(start_);
    keep_other_gradients(elements_of(trained_outside_layers(pass_.scenario, pass_.shard)) -
                         met_outside_layers);
  }

 private:
  void forward_layer(const PlannedLayer& layer, Tensor& x) {
    Ops& ops = pass_.ops;
    Trace trace{layer, ops.tape.size(), x.node};
    const Count met_before = std::exchange(pass_.parameters_met, 0);
    bool saves_input = false;
    walk_planned(ops.ledger, layer, [&] {
      const Tensor input = std::move(x);
      ops.tape.drops_saved_tensors = checkpointing_;
      x = run_layer(pass_, *layer.group, input, nullptr);
      ops.tape.drops_saved_tensors = false;
      if (checkpointing_) trace.checkpoint = input;
      saves_input = input.storage.is_shared();
      return x.storage;
    });
    if (saves_input && layer.count > 1) {
      Term inner = x.storage.term();
      inner.copies.value = layer.count - 1;
      trace.inner_inputs = ops.ledger.allocate(inner);
    }

    trace.parameters_met = std::exchange(pass_.parameters_met, met_before);
    traces_.push_back(std::move(trace));
  }

  void backward_layer(Trace& trace) {
    Ops& ops = pass_.ops;
    const LayerGroup& group = *trace.layer.group;
    walk_planned(ops.ledger, trace.layer, [&] {
      if (checkpointing_) ops.tape.run_checkpoint_back_to(trace.mark, [&] { recompute(trace); });
      ops.tape.run_back_to(trace.mark);
      trace.checkpoint = {};
      trace.inner_inputs = {};
      keep_other_gradients(
          elements_of(trained_among(group.weights, *pass_.scenario.training, pass_.shard)) -
          trace.parameters_met);
      return trace.input_node == kNoGradient ? Storage() : ops.tape.gradient_of(trace.input_node);
    });
  }

  void recompute(const Trace& trace) {
    std::tie(pass_.cos, pass_.sin, pass_.full_mask, pass_.window_mask) = arguments_;
    run_layer(pass_, *trace.layer.group, trace.checkpoint, nullptr);
    pass_.ops.leave_autocast();
  }

  // Biases, and whatever else the walk does not name.
  void keep_other_gradients(Count elements) {
    if (elements <= 0) return;
    pass_.ops.tape.keep(pass_.ops.term({"other weight gradients", Kind::gradients},
                                       {{"values", elements}}, trained_dtype(pass_.scenario)));
  }

  Pass pass_;
  bool checkpointing_;
  std::size_t start_;
  std::size_t layers_end_ = 0;
  std::vector<Trace> traces_;
  std::tuple<Tensor, Tensor, Tensor, Tensor> arguments_;
  Tensor ids_;
  Tensor output_;
};

}  // namespace

void walk_training(Ops& ops, const Scenario& scenario, const Shard& shard) {
  const TrainingState state = training_state(scenario, shard);
  ops.ledger.hold_forever(state.lasting);
  ops.tape.recording = true;
  ops.tape.keeps_weight_gradients = !state.gradients_have_a_buffer;

  // On a one-forward-one-backward schedule, a stage starts a micro-batch for each stage after it
  // before the first one comes back.
  const Count waiting = std::min(shard.later_stages, scenario.training->accumulation_steps - 1);
  Scenario computed = scenario;
  computed.precision = scenario.computed_precision();
  MicroBatch in_flight(ops, computed, shard);
  if (waiting > 0) {
    ops.ledger.stand_in({"micro-batches", waiting}, [&] {
      in_flight.forward();
      return Storage();
    });
  }

  ops.ledger.enter_phase("the forward pass");
  MicroBatch current(ops, computed, shard);
  current.forward();
  current.backward(state.from_backward);
  ops.ledger.enter_phase("the optimizer's step");
  ops.ledger.hold_forever(state.during_step);
}

}  // namespace attncost::torch
