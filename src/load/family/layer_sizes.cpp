#include "attncost/load/family/layer_sizes.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "attncost/load/family/layer_lists.hpp"

namespace attncost {
namespace {

void read_listed_sizes(const Fields& fields, std::vector<LayerKind>& pattern) {
  for (const char* field : {"heads", "mlp_width", "experts", "experts_per_token"}) {
    const std::optional<Json> list = fields.value(field);
    if (!list || !list->is_list()) continue;
    std::vector<Count> sizes;
    for (const Json& item : list->items()) sizes.push_back(item.count(1, kMaxDimension));
    check_list_length(fields, *list, std::ssize(sizes));
    sizes = fitted(std::move(sizes), std::ssize(pattern));
    for (std::size_t layer = 0; layer < pattern.size(); ++layer) {
      pattern[layer].sizes[field] = sizes[layer];
    }
  }
}

// transformers' own form: {"5": {"head_dim": 512}}.
void read_layer_overrides(const Json& overrides, std::vector<LayerKind>& pattern) {
  constexpr std::array<Choice<const char*>, 3> kSizeKeys{{{"head_dim", "head_size"},
                                                          {"num_attention_heads", "heads"},
                                                          {"num_key_value_heads", "kv_heads"}}};
  for (const auto& [number, keys] : overrides.members()) {
    std::size_t layer = 0;
    const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), layer);
    if (error != std::errc() || *end != '\0') keys.fail("is not the number of a layer");
    for (const auto& [key, value] : keys.members()) {
      const auto size = find_choice(kSizeKeys, key);
      if (!size) value.fail("is not modelled layer by layer");
      if (layer < pattern.size()) pattern[layer].sizes[*size] = value.count(1, kMaxDimension);
    }
  }
}

void size_layers_by_type(const Fields& fields, std::vector<LayerKind>& pattern) {
  const std::optional<Count> head_size = fields.optional_count("full_head_size");
  const std::optional<Count> kv_heads =
      fields.flag("uses_full_kv_heads") ? fields.optional_count("full_kv_heads") : std::nullopt;
  const std::optional<Count> window_heads = fields.optional_count("window_heads");
  for (LayerKind& kind : pattern) {
    if (window_heads && kind.type == "sliding_attention") kind.sizes["heads"] = *window_heads;
    if (kind.type != "full_attention") continue;
    if (head_size) kind.sizes["head_size"] = *head_size;
    if (kv_heads) kind.sizes["kv_heads"] = *kv_heads;
  }
}

bool block_says(const Json& block, std::string_view key) {
  const std::optional<Json> value = block.find(key);
  return value && value->boolean();
}

void read_searched_attention(const Json& attention, Count heads, LayerKind& kind) {
  if (block_says(attention, "no_op")) {
    kind.type = "no_attention";
  } else if (block_says(attention, "replace_with_linear")) {
    kind.type = "linear_in_place_of_attention";
  } else {
    if (const auto window = attention.find("window_length")) window->fail("is not modelled");
    const Json group = attention.at("n_heads_in_group");
    if (heads % group.count(1, heads) != 0) group.fail("must divide the number of heads");
    kind.type = "full_attention";
    kind.sizes["kv_heads"] = heads / group.count(1, heads);
  }
}

void read_searched_feed_forward(const Json& block, Count hidden, LayerKind& kind) {
  constexpr Count kWidthMultiple = 256;
  if (block_says(block, "no_op")) {
    kind.feed_forward = FeedForward::none;
  } else if (block_says(block, "replace_with_linear")) {
    kind.feed_forward = FeedForward::linear;
  } else {
    const double width = 2 * block.at("ffn_mult").positive() * static_cast<double>(hidden) / 3;
    if (width > kMaxDimension) block.at("ffn_mult").fail("is too large");
    kind.sizes["mlp_width"] = round_up(static_cast<Count>(width), kWidthMultiple);
  }
}

}  // namespace

void read_layer_sizes(const Fields& fields, std::vector<LayerKind>& pattern) {
  read_listed_sizes(fields, pattern);
  if (!fields.is_in_file("layer_overrides")) {
    size_layers_by_type(fields, pattern);
  } else if (const std::optional<Json> overrides = fields.value("layer_overrides")) {
    read_layer_overrides(*overrides, pattern);
  }
}

std::vector<LayerKind> searched_blocks(const Fields& fields, const Json& blocks) {
  const Count heads = fields.count("heads");
  const Count hidden = fields.count("hidden");
  const std::vector<Json> items = blocks.items();
  check_list_length(fields, blocks, std::ssize(items));
  std::vector<LayerKind> pattern;
  for (const Json& block : items) {
    LayerKind& kind = pattern.emplace_back();
    read_searched_attention(block.at("attention"), heads, kind);
    read_searched_feed_forward(block.at("ffn"), hidden, kind);
  }
  return fitted(std::move(pattern), fields.count("layers", 1, kMaxLayers));
}

}  // namespace attncost
