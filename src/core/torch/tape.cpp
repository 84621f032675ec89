#include "attncost/core/torch/tape.hpp"

#include <algorithm>

namespace attncost::torch {
namespace {

bool same_size(const Term& a, const Term& b) {
  return a.dtype == b.dtype && a.shape.elements() == b.shape.elements();
}

}  // namespace

NodeId Tape::record(const Term& output, const Backward& backward) {
  const auto is_constant = [](const Input& input) { return input.node == kNoGradient; };
  if (!recording || std::ranges::all_of(backward.inputs, is_constant)) return kNoGradient;
  const NodeId id = leaf(output);
  Node& node = nodes_.back();
  node.inputs = backward.inputs;
  node.temporaries = backward.temporaries;
  node.temporary_name = backward.temporary_name;
  for (std::size_t slot = 0; slot < backward.saved.size(); ++slot) {
    if (backward.saved[slot] == nullptr) continue;
    node.saves_inputs = true;
    if (!drops_saved_tensors) node.saved[slot] = *backward.saved[slot];
  }
  if (recomputation_end_ && nodes_.size() >= *recomputation_end_) {
    recomputation_end_.reset();
    ledger_.mute();
  }
  return id;
}

NodeId Tape::leaf(const Term& value) {
  constexpr std::size_t kUsualNodes = 1024;
  nodes_.reserve(kUsualNodes);
  nodes_.emplace_back(value).gradient_term.is_gradient = true;
  return static_cast<NodeId>(nodes_.size() - 1);
}

void Tape::save_output(NodeId id, const Storage& output) {
  if (id == kNoGradient) return;
  nodes_[id].saves_output = true;
  if (!drops_saved_tensors) nodes_[id].saved.back() = output;
}

void Tape::keep(const Term& weight_gradient) {
  Storage gradient = ledger_.allocate(weight_gradient);
  if (keeps_weight_gradients) weight_gradients_.push_back(std::move(gradient));
}

void Tape::give_gradient(NodeId id, Storage gradient) {
  Node& node = nodes_[id];
  // A second gradient is added to the first in a third tensor.
  node.gradient = node.gradient ? ledger_.allocate(node.gradient_term) : std::move(gradient);
}

void Tape::run_back_to(std::size_t mark) {
  for (; nodes_.size() > mark; nodes_.pop_back()) run(nodes_.back());
}

void Tape::run_checkpoint_back_to(std::size_t mark, const std::function<void()>& forward) {
  std::size_t end = nodes_.size();
  while (end > mark && !nodes_[end - 1].saves_inputs && !nodes_[end - 1].saves_output) --end;
  run_back_to(end);
  if (end == mark) return;

  // The real recomputation stops there. Ours runs on, unseen by the high-water marks.
  recomputation_end_ = end + (end - mark) + (nodes_.back().saves_output ? 1 : 0);
  forward();
  if (!std::exchange(recomputation_end_, std::nullopt)) ledger_.unmute();
  for (std::size_t id = mark; id < end; ++id)
    nodes_[id].saved = std::move(nodes_[end + id - mark].saved);
  nodes_.erase(nodes_.begin() + static_cast<std::ptrdiff_t>(end), nodes_.end());
  run_back_to(mark);
}

Storage Tape::gradient_for(const Node& node, std::size_t slot, std::vector<Storage>& scratch) {
  const Input input = node.inputs[slot];
  if (input.flow == Flow::saved) return node.saved[slot];
  const Term& wanted = nodes_[input.node].gradient_term;
  if (input.flow == Flow::computed) return ledger_.allocate(wanted);
  const bool fits_as_is = same_size(node.gradient_term, wanted);
  if (input.flow == Flow::gathered || input.flow == Flow::sliced ||
      (input.flow == Flow::through && fits_as_is)) {
    return node.gradient;
  }
  if (input.flow == Flow::elementwise && !fits_as_is) {
    scratch.push_back(ledger_.allocate(node.gradient_term));
  }
  return ledger_.allocate(wanted);
}

void Tape::run(Node& node) {
  if (node.parts > 0) {
    node.gradient = ledger_.allocate(node.gradient_term);
    for (Storage& saved : node.saved) saved.reset();
  }
  if (!node.gradient) return;
  if (node.gradient_term.kind == Kind::gradients && keeps_weight_gradients) {
    weight_gradients_.push_back(node.gradient);
  }

  std::array<Storage, 3> gradients;
  {
    std::vector<Storage> scratch;
    for (int count = 0; count < node.temporaries; ++count) {
      Term temporary = node.gradient_term;
      temporary.name = node.temporary_name;
      temporary.is_gradient = false;
      scratch.push_back(ledger_.allocate(temporary));
    }
    for (std::size_t slot = 0; slot < gradients.size(); ++slot) {
      if (node.inputs[slot].node != kNoGradient)
        gradients[slot] = gradient_for(node, slot, scratch);
    }
  }
  node.gradient.reset();
  for (Storage& saved : node.saved) saved.reset();

  for (std::size_t slot = 0; slot < gradients.size(); ++slot) {
    const Input input = node.inputs[slot];
    if (input.node == kNoGradient) continue;
    if (input.flow == Flow::gathered) {
      Node& whole = nodes_[input.node];
      whole.saved.at(whole.parts++) = std::move(gradients[slot]);
    } else {
      give_gradient(input.node, std::move(gradients[slot]));
    }
  }
}

}  // namespace attncost::torch
