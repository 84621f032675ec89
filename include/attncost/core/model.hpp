#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "attncost/core/code_style.hpp"
#include "attncost/core/term.hpp"

namespace attncost {

// Which earlier tokens a token attends to.
struct FullReach {};
struct WindowReach {
  Count tokens;                 // the token itself included
  Count global_tokens = 0;      // Longformer: leading tokens that every token sees
  std::optional<Count> stride;  // Sparse Transformer: every stride-th token past the window too
};
struct ChunkReach {
  Count tokens;
};
using Reach = std::variant<FullReach, WindowReach, ChunkReach>;

// Sparse attention: small keys of its own pick the tokens that the main heads read.
struct Indexer {
  Count heads;
  Count key_dim;
  Count selected_tokens;
  bool owns_keys = true;        // false where an earlier layer's choice is reused
  Count cached_beside_key = 0;  // further values for each token
};

// Beside its window, the layer reads the whole sequence pooled into fewer entries. An indexer then
// has a key for each entry, and selects among those.
struct Compression {
  Count tokens_per_entry;
  bool overlaps;  // an entry also pools the tokens of the one before it
};

struct Attention {
  Count heads;
  Count kv_heads;
  Count key_dim;
  Count value_dim;
  Reach reach;
  bool owns_cache = true;  // false for a layer that reads an earlier layer's K and V
  std::optional<Indexer> indexer;
  bool key_is_value = false;  // one cached tensor serves as both
  std::optional<Compression> compression;
  bool gates_output = false;
  // Older GGUF files of latent attention cache whole heads, which are expanded from this.
  struct Latent {
    Count size;
    Count rotary_size;
  };
  std::optional<Latent> expanded_from;
};

// One latent vector a token, which all heads share, in place of K and V.
struct LatentAttention {
  Count heads;
  Count latent_dim;
  Count rotary_dim;  // cached beside the latent
  Count key_dim;     // of a head, once expanded
  Count value_dim;
  Reach reach;
  std::optional<Indexer> indexer;
  std::optional<Count> query_rank;  // of the query's own bottleneck
};

// How the state is carried along a prompt, which decides what temporary tensors that takes.
enum class Scan : std::uint8_t {
  none,                // a convolution alone
  per_channel,         // Mamba: every channel decays at its own rate
  per_head,            // Mamba-2
  delta_rule,          // Gated DeltaNet
  delta_rule_per_key,  // Kimi's, with a decay for each key channel
  fixed_decay,         // lightning attention
};

// Mamba, linear attention or a short convolution: a state that does not grow with the sequence.
struct Recurrent {
  Count projected_width;  // what the input projections produce for a token
  Count inner_width;      // what the output projection reads
  Count conv_channels;
  Count conv_kernel;
  Count state_elements;
  std::optional<DType> state_dtype = kFp32;  // empty where it follows the activations
  Scan scan = Scan::none;
  Count heads = 1;
  Count chunk_tokens = 64;  // that the scan takes at once

  // As servers keep it: the newest input is not part of the convolution's state.
  [[nodiscard]] Recurrent as_served(std::optional<DType> dtype) const {
    Recurrent kept = *this;
    kept.conv_kernel = std::max<Count>(conv_kernel - 1, 0);
    kept.state_dtype = dtype;
    return kept;
  }
};

using Mixer = std::variant<Attention, LatentAttention, Recurrent>;

struct Dense {
  Count width;
  bool gated;
};

struct Experts {
  Count count;
  Count per_token;
  Count width;
  bool gated;
};

enum class Role : std::uint8_t {
  embedding,
  head,
  mixer,
  feed_forward,
  experts,
  router,
  norm,
  tower,  // vision and audio encoders, which text never runs through
};

// What a linear layer computes, where LoRA or a quantization mix tells them apart.
enum class Projection : std::uint8_t {
  none,  // not a linear layer's matrix: a bias, a norm, a table, a convolution
  query,
  key,
  value,
  qkv,
  output,
  gate,
  up,
  gate_up,
  down,
  other,
};

inline constexpr Count kAnyWays = std::numeric_limits<Count>::max();

struct Weight {
  std::string name;  // the module's path below its layer, as in a checkpoint: self_attn.q_proj
  Role role;
  Projection projection;
  Count outputs;
  Count inputs = 1;
  Count copies = 1;    // one for each expert, or for each layer of a tower
  Count max_ways = 1;  // the most GPUs that tensor parallelism splits it over
  bool idle = false;   // allocated, but next to none of it is read for a token

  [[nodiscard]] Count elements() const {
    return checked_product(checked_product(outputs, inputs), copies);
  }
};

// Layers that are built alike, wherever they stand in the stack.
struct LayerGroup {
  std::vector<Count> positions;  // ascending
  std::vector<Mixer> mixers;     // two run side by side; a feed-forward layer has none
  std::optional<Dense> dense;    // beside experts, this is the shared expert
  std::optional<Experts> experts;
  std::vector<Weight> weights;  // of one layer
  Count borrowed_elements = 0;  // of matrices that it runs, and that are listed outside the layers

  [[nodiscard]] Count count() const { return static_cast<Count>(positions.size()); }
};

struct ContextLimit {
  Tokens tokens;
  std::string reason;  // completes "the model has ...": 2,048 learned positions
  Confidence confidence = Confidence::exact;
  std::optional<Count> rotary_positions;  // in an engine's tables, where that is not `tokens`
};

struct Model {
  std::string name;
  std::string type;
  Count hidden = 0;
  Count vocabulary = 0;
  Count embedding_width = 0;
  bool tied = false;
  std::optional<ContextLimit> context;
  std::optional<DType> dtype;  // that the checkpoint declares
  std::vector<LayerGroup> groups;
  std::vector<Weight> weights;  // outside the layers; a tied head is not listed
  CodeStyle style;
  Confidence confidence = Confidence::exact;

  [[nodiscard]] Count layers() const;
  [[nodiscard]] Count parameters() const;
  // Those that one text token uses: its share of the experts, and no tower.
  [[nodiscard]] Count active_parameters() const;
  [[nodiscard]] bool has_experts() const;
  [[nodiscard]] bool has_scan() const;
  [[nodiscard]] bool has_recurrent_layers() const;

  template <class Test>
  [[nodiscard]] bool any_mixer(Test passes) const {
    return std::ranges::any_of(
        groups, [&](const LayerGroup& group) { return std::ranges::any_of(group.mixers, passes); });
  }
};

// How many of a layer's weight's elements one token uses.
Count active_elements(const Weight& weight, const LayerGroup& group);

// What standard and latent attention have in common.
struct Heads {
  Count count;
  Count key_dim;
  Count value_dim;
  Reach reach;
  std::optional<Indexer> indexer;
  std::optional<Compression> compression;
};
std::optional<Heads> heads_of(const Mixer& mixer);

}  // namespace attncost
