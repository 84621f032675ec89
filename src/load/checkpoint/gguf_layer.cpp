#include "attncost/load/checkpoint/gguf_layer.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "attncost/core/error.hpp"
#include "attncost/load/checkpoint/tensor_names.hpp"
#include "attncost/load/choice.hpp"

namespace attncost {
namespace {

constexpr auto kProjections = std::to_array<Choice<Projection>>({
    {"attn_q.", Projection::query},
    {"attn_k.", Projection::key},
    {"attn_v.", Projection::value},
    {"attn_qkv.", Projection::qkv},
    {"attn_kv_b.", Projection::value},
    {"attn_output.", Projection::output},
    {"ssm_out.", Projection::output},
    {"shortconv.out_proj.", Projection::output},
    {"ffn_gate_up", Projection::gate_up},
    {"ffn_gate", Projection::gate},
    {"ffn_up", Projection::up},
    {"ffn_down", Projection::down},
});

Role role_of(std::string_view name) {
  if (mentions(name, {"norm"})) return Role::norm;
  if (mentions(name, {"ffn_gate_inp", "exp_probs"})) return Role::router;
  if (mentions(name, {"_exps."})) return Role::experts;
  if (name.starts_with("ffn_")) return Role::feed_forward;
  if (mentions(name, {"embd", "rope_"})) return Role::embedding;
  return name.starts_with("output.") ? Role::head : Role::mixer;
}

const Weight* weight_named(const LayerGroup& layer, std::string_view name) {
  const auto found = std::ranges::find(layer.weights, name, &Weight::name);
  return found == layer.weights.end() ? nullptr : &*found;
}

Mixer attention_of(const GgufMetadata& metadata, const GgufLayerPlace& place) {
  const Count heads = metadata.at("attention.head_count", place.index);
  if (const std::optional<Count> key_dim = metadata.find("attention.key_length_mla"); key_dim > 0) {
    const Count rank = metadata.at("attention.kv_lora_rank");
    const Count rotary = metadata.at("rope.dimension_count");
    if (rotary > *key_dim) metadata.fail("rope.dimension_count is larger than a head");
    return LatentAttention{
        heads, rank, rotary, *key_dim, metadata.at("attention.value_length_mla"), place.reach};
  }
  const auto width = [&](const std::string& key) {
    if (std::holds_alternative<WindowReach>(place.reach) && metadata.find(key + "_swa"))
      return metadata.at(key + "_swa");
    return metadata.find(key) ? metadata.at(key) : ceil_div(metadata.at("embedding_length"), heads);
  };
  const Count kv_heads = metadata.find("attention.head_count_kv")
                             ? metadata.at("attention.head_count_kv", place.index)
                             : heads;
  if (heads % kv_heads != 0)
    metadata.fail("attention.head_count_kv does not divide attention.head_count");
  return Attention{
      heads,       kv_heads,        width("attention.key_length"), width("attention.value_length"),
      place.reach, place.owns_cache};
}

std::optional<Recurrent> recurrent_of(const LayerGroup& layer, const GgufMetadata& metadata,
                                      Count index) {
  const Weight* output = weight_named(layer, "ssm_out");
  Recurrent block{0, 0, 0, 0, 0};
  for (const Weight& weight : layer.weights) {
    if ((weight.name.starts_with("ssm_conv1d") && !weight.name.ends_with(".bias")) ||
        weight.name == "shortconv.conv") {
      block.conv_kernel = weight.inputs;
      block.conv_channels += weight.outputs * weight.copies;
    }
    if (weight.name == "ssm_in" || weight.name == "shortconv.in_proj")
      block.projected_width = weight.outputs;
  }
  if (block.conv_channels == 0) return std::nullopt;
  block.inner_width = output != nullptr ? output->inputs : block.conv_channels;
  if (const std::optional<Count> head_size = metadata.find("kda.head_dim")) {
    block.inner_width = checked_product(*head_size, metadata.at("attention.head_count", index));
    block.state_elements = checked_product(block.inner_width, *head_size);
  } else if (output != nullptr) {
    block.state_elements = metadata.at("ssm.state_size") * metadata.at("ssm.inner_size");
  }
  if (output != nullptr)
    block.scan = weight_named(layer, "ssm_in") != nullptr ? Scan::per_head : Scan::delta_rule;
  block.heads = std::max<Count>(metadata.find("ssm.time_step_rank").value_or(1), 1);
  if (block.projected_width == 0) block.projected_width = block.conv_channels + block.inner_width;
  return block;
}

void add_feed_forward(LayerGroup& layer, const GgufMetadata& metadata) {
  // Without a gate of its own, an up projection that is twice as wide holds both.
  const auto up = std::ranges::find(layer.weights, "ffn_up", &Weight::name);
  if (const Weight* down = weight_named(layer, "ffn_down");
      down != nullptr && up != layer.weights.end() && up->outputs == 2 * down->inputs) {
    up->projection = Projection::gate_up;
  }
  const auto is_gated = [&](const std::string& suffix, const Weight& down) {
    const Weight* first = weight_named(layer, "ffn_up" + suffix);
    return first == nullptr || first->outputs > down.inputs ||
           weight_named(layer, "ffn_gate" + suffix) != nullptr;
  };
  for (const std::string suffix : {"", "_shexp"}) {
    if (const Weight* down = weight_named(layer, "ffn_down" + suffix))
      layer.dense = Dense{down->inputs, is_gated(suffix, *down)};
  }
  if (const Weight* down = weight_named(layer, "ffn_down_exps")) {
    layer.experts = Experts{down->copies, std::min(down->copies, metadata.at("expert_used_count")),
                            down->inputs, is_gated("_exps", *down)};
  }
}

}  // namespace

std::string GgufMetadata::full_key(std::string_view key) const {
  return fmt::format("{}.{}", header_.architecture, key);
}

std::optional<Count> GgufMetadata::find(std::string_view key, Count layer) const {
  const auto found = header_.numbers.find(full_key(key));
  if (found == header_.numbers.end()) return std::nullopt;
  const std::vector<double>& values = found->second;
  if (values.size() > 1 && layer >= std::ssize(values))
    fail(fmt::format("{} lacks a value for layer {}", key, layer));
  const double value = values[values.size() > 1 ? layer : 0];
  const Count most = key == "context_length" ? kMaxTokens : kMaxDimension;
  if (!(value >= 0 && value <= static_cast<double>(most)) || value != std::floor(value))
    fail(fmt::format("{} is {}", key, value));
  if (std::ranges::find(trail_, key, &ResolvedInput::name) == trail_.end()) {
    trail_.push_back({std::string(key), static_cast<Count>(value), Origin::model_file,
                      values.size() > 1 ? "one for each layer" : ""});
  }
  return static_cast<Count>(value);
}

Count GgufMetadata::at(std::string_view key, Count layer) const {
  const Count value = find(key, layer).value_or(0);
  if (value == 0) fail(fmt::format("{} is missing or 0", full_key(key)));
  return value;
}

bool GgufMetadata::is_per_layer(std::string_view key) const {
  const auto found = header_.numbers.find(full_key(key));
  return found != header_.numbers.end() && found->second.size() > 1;
}

void GgufMetadata::fail(std::string_view problem) const {
  refuse("{}: damaged metadata: {}", header_.label, problem);
}

Weight gguf_weight(std::string_view name, const GgufTensor& tensor) {
  const Count inputs = tensor.sides.front();
  const Count outputs = tensor.sides.size() > 1 ? tensor.sides[1] : 1;
  const Role role = role_of(name);
  Weight weight{std::string(name.substr(0, name.rfind(".weight"))),
                role,
                Projection::none,
                outputs,
                inputs,
                tensor.elements / inputs / outputs,
                role == Role::norm || role == Role::router ? 1 : kAnyWays};
  const bool is_matrix = name.ends_with(".weight") && outputs > 1 && role != Role::norm &&
                         role != Role::embedding && !mentions(name, {"conv1d", ".conv."});
  if (is_matrix) {
    const auto* known = std::ranges::find_if(
        kProjections, [&](const auto& entry) { return name.starts_with(entry.name); });
    weight.projection =
        known != kProjections.end() && role != Role::router ? known->value : Projection::other;
  }
  return weight;
}

void add_gguf_blocks(LayerGroup& layer, const GgufMetadata& metadata, const GgufLayerPlace& place) {
  const std::optional<Recurrent> recurrent = recurrent_of(layer, metadata, place.index);
  // A recurrent or a purely linear layer can have an output projection too, and then no KV heads.
  if (weight_named(layer, "attn_output") != nullptr &&
      metadata.find("attention.head_count_kv", place.index) != 0) {
    layer.mixers.push_back(attention_of(metadata, place));
    const Weight* query = weight_named(layer, "attn_q");
    if (auto* attention = std::get_if<Attention>(&layer.mixers.back());
        attention != nullptr && query != nullptr) {
      attention->gates_output = query->outputs == 2 * attention->heads * attention->key_dim;
    }
    if (auto* attention = std::get_if<Attention>(&layer.mixers.back());
        attention != nullptr && weight_named(layer, "attn_kv_b") != nullptr) {
      attention->expanded_from = {
          metadata.at("attention.kv_lora_rank"),
          std::min(metadata.at("rope.dimension_count"), attention->key_dim)};
    }
  }
  if (recurrent) layer.mixers.emplace_back(*recurrent);
  add_feed_forward(layer, metadata);
}

}  // namespace attncost
