#include "attncost/core/llamacpp/graph.hpp"

#include <algorithm>
#include <utility>

#include "attncost/core/llamacpp/recurrent.hpp"
#include "attncost/core/overloaded.hpp"

namespace attncost::llamacpp {
namespace {

using Slot = Arena::Slot;

struct Reader {
  std::size_t layer = 0;
  const Mixer* mixer = nullptr;

  bool operator==(const Reader&) const = default;
};

// Inputs that the attention layers of one cache share, each freed after its last reader.
struct CacheInputs {
  std::optional<std::size_t> first_layer;
  Reader last;
  Slot key_rotation;
  Slot value_rotation;
  Slot key_indices;
  Slot value_indices;
  Slot mask;
  Slot half_mask;
};

bool has_projection(const LayerGroup& group, Projection projection) {
  return std::ranges::find(group.weights, projection, &Weight::projection) != group.weights.end();
}

// A quantized cache holds rotated values, so Q, K, V and the output each get a product more.
constexpr Count kRotationSize = 64;

class Graph : Tensors {
 public:
  Graph(Arena& arena, const Scenario& scenario, const Shard& shard, const Cells& cells)
      : Tensors(arena, cells.micro_batch, scenario.batch),
        scenario_(scenario),
        model_(*scenario.model),
        shard_(shard),
        cells_(cells),
        flash_(scenario.attention == AttentionKind::flash),
        layers_(model_.layers()) {
    for (const LayerGroup& group : model_.groups) {
      for (const Count position : group.positions) layers_[position] = &group;
    }
    layers_ = {layers_.begin() + shard.first_layer, layers_.begin() + shard.end_layer};
  }

  void reserve() {
    const Slot ids = rows("token ids", 1);
    rows("embeddings, if given in place of ids", model_.hidden);
    if (model_.has_recurrent_layers()) with_state("rows of the state", 1);
    reserve_inputs();
    const Slot output_ids = rows("output positions", 1);
    stream_ = rows("residual stream", model_.hidden);
    arena_.release(ids);
    take_early_state(next_mixer(0));
    const bool picks_late = model_.style.ggml.picks_after_stack;
    for (std::size_t& at = running_.layer; at < layers_.size(); ++at) {
      if (at + 1 < layers_.size() && !changes_inputs(at)) {
        run_or_repeat(*layers_[at]);
        continue;
      }
      run_layer(*layers_[at], at + 1 == layers_.size() && !picks_late ? &output_ids : nullptr);
      known_moves_.clear();
    }
    // The stream is then an output too, and is never freed.
    if (picks_late) after({output_ids}, "residual stream", model_.hidden);
    if (shard_.has_head) rows("logits", model_.vocabulary, Kind::logits);
  }

 private:
  // Between layers only the inputs, the stream and an early state are alive. So until an input
  // changes, a layer that finds them where an equal one found them does all that that one did.
  struct Move {
    std::tuple<const LayerGroup*, const Mixer*, Wide, Wide> from;
    Slot stream;
    Slot early_state;
  };

  [[nodiscard]] bool changes_inputs(std::size_t layer) const {
    return std::ranges::any_of(std::array{&full_, &windowed_}, [&](const CacheInputs* inputs) {
      return inputs->first_layer == layer || inputs->last.layer == layer;
    });
  }

  void run_or_repeat(const LayerGroup& group) {
    const std::tuple from{&group, next_mixer(running_.layer + 1), stream_.offset,
                          early_state_.offset};
    const auto known = std::ranges::find(known_moves_, from, &Move::from);
    if (known != known_moves_.end()) {
      release({stream_, early_state_});
      arena_.restore(stream_ = known->stream);
      return arena_.restore(early_state_ = known->early_state);
    }
    run_layer(group, nullptr);
    known_moves_.push_back({from, stream_, early_state_});
  }

  [[nodiscard]] bool rotates_cache(const Attention& attention) const {
    return scenario_.precision.cache.block_elements > 1 && attention.key_dim % kRotationSize == 0;
  }

  [[nodiscard]] const Mixer* next_mixer(std::size_t from_layer) const {
    for (const LayerGroup* group : std::span(layers_).subspan(from_layer)) {
      if (!group->mixers.empty()) return &group->mixers.front();
    }
    return nullptr;
  }

  void take_early_state(const Mixer* next) {
    early_state_ = next != nullptr ? early_state_of(*this, *next) : Slot();
  }

  void after_forced() {
    const bool is_layers_last = running_.mixer == &layers_[running_.layer]->mixers.back();
    take_early_state(is_layers_last ? next_mixer(running_.layer + 1) : running_.mixer + 1);
  }

  CacheInputs& inputs_of(const Reach& reach) {
    return cells_.windowed > 0 && !std::holds_alternative<FullReach>(reach) ? windowed_ : full_;
  }

  void reserve_inputs() {
    for (std::size_t layer = 0; layer < layers_.size(); ++layer) {
      for (const Mixer& mixer : layers_[layer]->mixers) {
        const auto heads = heads_of(mixer);
        if (!heads) continue;
        CacheInputs& inputs = inputs_of(heads->reach);
        const bool is_first = !inputs.first_layer;
        const auto* attention = std::get_if<Attention>(&mixer);
        if (last_rotation_.mixer == nullptr)
          positions_ = rows("positions", model_.style.ggml.rotates_positions ? 1 : 0);
        inputs.last = last_rotation_ = {layer, &mixer};
        if (!is_first) continue;
        inputs.first_layer = layer;
        if (attention != nullptr && rotates_cache(*attention)) {
          // Keys are rotated in the largest power of two that divides a head.
          const Count side = attention->key_dim & -attention->key_dim;
          inputs.key_rotation = arena_.take("rotation of the cache", Wide{4} * side * side);
          inputs.value_rotation =
              arena_.take("rotation of the cache", Wide{4} * kRotationSize * kRotationSize);
        }
        inputs.key_indices = rows("cache indices", 2);
        if (attention != nullptr) {
          // Without Flash, V is stored transposed, with an index for every value.
          inputs.value_indices =
              rows("cache indices", 2 * (flash_ ? 1 : attention->kv_heads * attention->value_dim));
        }
        inputs.mask = rows("mask", cells_.of(heads->reach), Kind::attention_scores);
      }
    }
  }

  // From the query to the heads' output.
  Slot attend(Slot query, const Heads& heads, Count value_dim) {
    CacheInputs& inputs = inputs_of(heads.reach);
    const Count keys = cells_.of(heads.reach);
    const bool is_last = running_ == inputs.last;
    if (is_last) release({inputs.key_rotation, inputs.key_indices, inputs.value_indices});
    if (flash_) {
      if (inputs.half_mask.bytes == 0)
        inputs.half_mask = after({inputs.mask}, "mask in fp16", keys / 2, Kind::attention_scores);
      return after({query, is_last ? inputs.half_mask : Slot()}, "attention output",
                   heads.count * value_dim);
    }
    const Slot scores = after({query, is_last ? inputs.mask : Slot()}, "scores",
                              Wide{heads.count} * keys, Kind::attention_scores);
    return after({scores}, "attention output", heads.count * value_dim);
  }

  void use_positions() {
    if (running_ == last_rotation_) arena_.release(positions_);
  }

  Slot run_attention(const Attention& attention, const LayerGroup& group, Slot input) {
    const Count query_width = attention.heads * attention.key_dim;
    const Count key_width = attention.kv_heads * attention.key_dim;
    const Count value_width = attention.kv_heads * attention.value_dim;
    const bool rotates = rotates_cache(attention);
    const auto rotated = [&](Slot x, const char* name, Count width) {
      return rotates ? after({x}, name, width) : x;
    };
    // RoPE reads a view, and so cannot work in place.
    const auto positioned = [&](Slot x, const char* name, Count width) {
      return model_.style.ggml.rotates_positions ? after({x}, name, width) : x;
    };

    Slot query;
    Slot key;
    Slot value;
    Slot gate;
    if (attention.expanded_from) {
      const auto [latent, rotary] = *attention.expanded_from;
      const Slot projected = rows("Q", query_width);
      query =
          after({projected, rows("rotary part of Q", attention.heads * rotary)}, "Q", query_width);
      query = rotated(query, "Q", query_width);
      const Slot joined = after({input}, "KV latent", latent + rotary);
      const Slot expanded = after({rows("KV latent", latent)}, "K and V expanded from the latent",
                                  key_width + value_width - attention.kv_heads * rotary);
      value = rotated(rows("V", value_width), "V", value_width);
      const Slot shared = after({joined}, "rotary part of K", rotary);
      const Slot repeated = after({shared}, "rotary part of K", attention.kv_heads * rotary);
      key = rotated(after({expanded, repeated}, "K", key_width), "K", key_width);
    } else if (has_projection(group, Projection::qkv)) {
      const Slot fused = after({input}, "Q, K and V", query_width + key_width + value_width);
      query = rotated(rows("Q", query_width), "Q", query_width);
      value = rotates ? rows("V", value_width) : fused;
      key = rotated(after({rotates ? fused : Slot()}, "K", key_width), "K", key_width);
    } else {
      if (attention.gates_output) gate = rows("Q and its gate", 2 * query_width);
      query = rows("Q", query_width);
      query = rotated(attention.gates_output ? query : positioned(query, "Q", query_width), "Q",
                      query_width);
      value = rotated(rows("V", value_width), "V", value_width);
      key = rotated(positioned(after({input}, "K", key_width), "K", key_width), "K", key_width);
    }
    use_positions();
    arena_.release(key);
    arena_.release(value);
    const Count width = attention.heads * attention.value_dim;
    Slot output = attend(query, *heads_of(attention), attention.value_dim);
    if (!flash_) output = after({output}, "attention output", width);
    after_forced();
    output = rotated(output, "attention output", width);
    if (const CacheInputs& inputs = inputs_of(attention.reach); running_ == inputs.last)
      release({inputs.value_rotation});
    if (attention.gates_output) {
      const Slot gated = after({gate}, "attention output", width);
      arena_.release(flash_ ? std::exchange(output, gated) : gated);
    }
    return after({output}, "attention block output", model_.hidden);
  }

  // The query is multiplied into the latent's space, and the output out of it.
  Slot run_latent(const LatentAttention& latent, Slot input) {
    const Count cached = latent.latent_dim + latent.rotary_dim;
    const Slot projected = rows("Q", latent.heads * latent.key_dim);
    const Slot absorbed = rows("Q in the latent's space", latent.heads * latent.latent_dim);
    const Slot rotary = after({projected}, "rotary part of Q", latent.heads * latent.rotary_dim);
    const Slot query = after({absorbed, rotary}, "Q in the latent's space", latent.heads * cached);
    const Slot joined = after({input}, "KV latent", cached);
    const Slot compressed = rows("KV latent", latent.latent_dim);
    const Slot key_rotary = after({joined}, "rotary part of K", latent.rotary_dim);
    arena_.release(after({compressed, key_rotary}, "KV latent", cached));
    use_positions();
    // Without Flash, one layer's whole cache is copied to serve as V.
    const Wide cells = Wide{cells_.of(latent.reach)} * cells_.streams;
    const Slot values =
        flash_ ? Slot() : arena_.take("cache, transposed", cells * latent.latent_dim * 2);
    Slot output = attend(query, *heads_of(latent), latent.latent_dim);
    arena_.release(values);
    after_forced();
    output = after({output}, "attention output", latent.heads * latent.value_dim);
    output = after({output}, "attention output", latent.heads * latent.value_dim);
    return after({output}, "attention block output", model_.hidden);
  }

  Slot run_recurrent(const Recurrent& block, Slot input) {
    const Slot output =
        llamacpp::run_recurrent(*this, block, input, early_state_, [this] { after_forced(); });
    return after({output}, "recurrent block output", model_.hidden);
  }

  // Gate, up, their product and down, for `copies` rows a token. Frees `input` if it is given.
  Slot run_mlp(Count width, bool gated, Count copies, Slot input) {
    const Slot gate = gated ? rows("MLP gate", width * copies) : Slot();
    Slot inner = after({input}, "MLP up", width * copies);
    if (gated) inner = after({gate, inner}, "MLP gated value", width * copies);
    return after({inner}, "MLP output", model_.hidden * copies);
  }

  Slot run_feed_forward(const LayerGroup& group, Slot input) {
    if (!group.experts && has_projection(group, Projection::gate_up)) {
      const Slot both = after({input}, "MLP gate and up", 2 * group.dense->width);
      return after({after({both}, "MLP gated value", group.dense->width)}, "MLP output",
                   model_.hidden);
    }
    if (!group.experts) return run_mlp(group.dense->width, group.dense->gated, 1, input);
    const Experts& experts = *group.experts;
    const Slot probabilities = rows("router probabilities", experts.count);
    const Slot order = rows("experts in order", experts.count);
    const Slot weights = after({probabilities}, "routing weights", experts.per_token);
    const Slot outputs =
        run_mlp(experts.width, experts.gated, experts.per_token, group.dense ? Slot() : input);
    arena_.release(order);
    arena_.release(weights);
    const Slot sum = after({outputs}, "MLP output", model_.hidden);
    if (group.dense) arena_.release(run_mlp(group.dense->width, group.dense->gated, 1, input));
    return sum;
  }

  // A sum is written over its first operand, unless that is a view.
  void add_to_stream(Slot output, bool in_stream) {
    arena_.release(in_stream ? output : std::exchange(stream_, output));
  }

  // The last layer picks the rows whose logits are wanted, which here are all of them.
  Slot picked(Slot output, Slot output_ids) {
    const bool stream_first = model_.style.ggml.stream_first_after_mixer;
    if (stream_first) stream_ = after({stream_}, "residual stream", model_.hidden);
    output = after({output}, "residual stream", model_.hidden);
    if (!stream_first) stream_ = after({stream_}, "residual stream", model_.hidden);
    arena_.release(output_ids);
    return output;
  }

  void run_layer(const LayerGroup& group, const Slot* output_ids) {
    for (const Mixer& mixer : group.mixers) {
      running_.mixer = &mixer;
      const Slot input = rows("norm output", model_.hidden);
      Slot output = match(
          mixer, [&](const Attention& attention) { return run_attention(attention, group, input); },
          [&](const LatentAttention& latent) { return run_latent(latent, input); },
          [&](const Recurrent& recurrent) { return run_recurrent(recurrent, input); });
      bool in_stream =
          model_.style.ggml.stream_first_after_mixer || std::holds_alternative<Recurrent>(mixer);
      if (output_ids != nullptr && &mixer == &group.mixers.back()) {
        in_stream = model_.style.ggml.stream_first_after_mixer;
        output = picked(output, *output_ids);
      }
      add_to_stream(output, in_stream);
    }
    if (!group.dense && !group.experts) return;
    Slot output = run_feed_forward(group, rows("norm output", model_.hidden));
    if (output_ids != nullptr && group.mixers.empty()) output = picked(output, *output_ids);
    add_to_stream(output, model_.style.ggml.stream_first_after_mlp);
  }

  const Scenario& scenario_;
  const Model& model_;
  const Shard& shard_;
  const Cells& cells_;
  bool flash_;
  std::vector<const LayerGroup*> layers_;
  CacheInputs full_;
  CacheInputs windowed_;
  Slot positions_;
  Reader last_rotation_;
  Reader running_;
  std::vector<Move> known_moves_;
  Slot early_state_;
  Slot stream_;
};

}  // namespace

void reserve_graph(Arena& arena, const Scenario& scenario, const Shard& shard, const Cells& cells) {
  Graph(arena, scenario, shard, cells).reserve();
}

}  // namespace attncost::llamacpp
