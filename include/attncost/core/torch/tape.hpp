#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "attncost/core/torch/ledger.hpp"

namespace attncost::torch {

using NodeId = std::int32_t;
inline constexpr NodeId kNoGradient = -1;

// How heads lie in memory. It decides whether a batched product has to copy its operand.
enum class Layout : std::uint8_t {
  head_major,
  token_major,    // a projection's output, viewed as heads
  repeated_head,  // one head, shown many times
};

// A shape and a dtype, with no data.
struct Tensor {
  Storage storage;  // may be larger than `shape`, if this is a view
  Shape shape;
  DType dtype = kFp32;
  NodeId node = kNoGradient;
  Layout layout = Layout::head_major;

  explicit operator bool() const { return static_cast<bool>(storage); }
  [[nodiscard]] bool needs_gradient() const { return node != kNoGradient; }
};

// How an operator's backward makes the gradient of an input.
enum class Flow : std::uint8_t {
  through,      // hands its own gradient on, and copies only to change the size or the dtype
  computed,     // allocates it directly
  elementwise,  // allocates it like the output, then sums or casts it
  gathered,     // waits for the other parts of a split, and is joined with them
  sliced,       // hands on a view of its own gradient
  saved,        // made it in the forward pass, and saved it in the input's own slot
};

struct Input {
  NodeId node;
  Flow flow;
};

// What an operator needs in its backward.
struct Backward {
  std::array<Input, 3> inputs{{{kNoGradient}, {kNoGradient}, {kNoGradient}}};
  std::array<const Storage*, 6> saved{};
  int temporaries = 0;  // alive together, each the size of the output
  const char* temporary_name = "temporary in backward";
};

// Autograd: records operators, keeps what they save, and replays them in reverse.
class Tape {
 public:
  explicit Tape(Ledger& ledger) : ledger_(ledger) {}

  bool recording = false;
  bool drops_saved_tensors = false;  // inside a checkpoint
  // Whether weight gradients outlive their backward. They do not when they are added to a buffer
  // that already exists.
  bool keeps_weight_gradients = true;

  // The node of an operator's output, or kNoGradient if no input needs a gradient.
  NodeId record(const Term& output, const Backward& backward);
  // A node with no inputs. One of Kind::gradients is a weight's.
  NodeId leaf(const Term& value);

  void save_output(NodeId id, const Storage& output);
  // For a weight gradient that no recorded operator makes.
  void keep(const Term& weight_gradient);

  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  void give_gradient(NodeId id, Storage gradient);

  [[nodiscard]] const Storage& gradient_of(NodeId id) const { return nodes_[id].gradient; }
  // Runs and drops the nodes recorded since size() was `mark`, newest first, as PyTorch does.
  void run_back_to(std::size_t mark);
  // The same for a checkpoint's nodes, which saved nothing. Backward runs until a node needs a
  // saved tensor; `forward` then runs again, as far as the last operator that saves one.
  void run_checkpoint_back_to(std::size_t mark, const std::function<void()>& forward);

 private:
  struct Node {
    explicit Node(const Term& value) : gradient_term(value) {}

    Term gradient_term;
    std::array<Input, 3> inputs = Backward().inputs;
    std::array<Storage, 6> saved;
    int temporaries = 0;
    const char* temporary_name = nullptr;
    Storage gradient;
    std::size_t parts = 0;  // gathered gradients, which wait in `saved`
    bool saves_inputs = false;
    bool saves_output = false;
  };

  void run(Node& node);
  Storage gradient_for(const Node& node, std::size_t slot, std::vector<Storage>& scratch);

  Ledger& ledger_;
  std::vector<Node> nodes_;
  std::vector<Storage> weight_gradients_;
  std::optional<std::size_t> recomputation_end_;
};

}  // namespace attncost::torch
