#include "attncost/load/checkpoint/gguf_model.hpp"

#include <algorithm>

#include "attncost/core/error.hpp"
#include "attncost/core/wording.hpp"
#include "attncost/load/catalog.hpp"
#include "attncost/load/checkpoint/gguf_layer.hpp"
#include "attncost/load/checkpoint/tensor_names.hpp"

namespace attncost {
namespace {

constexpr std::string_view kWindowKey = "attention.sliding_window";
constexpr std::string_view kPatternKey = "attention.sliding_window_pattern";

// An entry of configs/formats/gguf.json.
class Architecture {
 public:
  Architecture(const GgufHeader& header, const std::optional<std::string>& like) {
    const Json table = Catalog("formats").require("gguf", "GGUF").read().at("architectures");
    if (like) {
      type_ = *like;
      for (const auto& [name, entry] : table.members()) {
        if (entry.is_object() && entry.at("type").text() == type_) entry_ = entry;
      }
      return;
    }
    const std::optional<Json> entry = table.find(header.architecture);
    if (!entry) {
      refuse(
          "{}: \"{}\" is not a known GGUF architecture. If it is built like a family in `attncost "
          "list families`, "
          "add --like FAMILY, and the figures will be marked as assumed.",
          header.label, header.architecture);
    }
    if (entry->is_object()) entry_ = entry;
    type_ = entry_ ? entry_->at("type").text() : entry->text();
  }

  [[nodiscard]] std::string type(bool has_experts) const {
    return entry_ && has_experts ? entry_->text_or("type_with_experts", type_) : type_;
  }
  [[nodiscard]] std::optional<Count> count(std::string_view key) const {
    const std::optional<Json> value = entry_ ? entry_->find(key) : std::nullopt;
    return value ? std::optional(value->count(0, kMaxTokens)) : std::nullopt;
  }

  [[nodiscard]] bool flag(std::string_view key) const {
    return entry_ && entry_->find(key) && entry_->at(key).boolean();
  }

 private:
  std::string type_;
  std::optional<Json> entry_;
};

// What the architecture says of each layer's reach. A `full_every` of 0 means that all layers
// slide.
class WindowPattern {
 public:
  WindowPattern(const Architecture& architecture, const GgufMetadata& metadata)
      : metadata_(metadata),
        window_(metadata.find(kWindowKey).value_or(architecture.count("window").value_or(0))),
        chunk_(metadata.find(kWindowKey) == 0 ? std::nullopt : architecture.count("chunk")),
        full_every_(metadata.find(kPatternKey) ? metadata.find(kPatternKey)
                                               : architecture.count("full_every")) {}

  [[nodiscard]] bool has_windows() const { return window_ > 0 && !chunk_; }
  [[nodiscard]] bool is_known() const { return window_ == 0 || full_every_; }

  [[nodiscard]] Reach at(Count layer) const {
    const Count period = full_every_.value_or(1);
    const bool full = metadata_.is_per_layer(kPatternKey) ? metadata_.find(kPatternKey, layer) == 0
                                                          : period > 0 && (layer + 1) % period == 0;
    if (chunk_ && !full) return ChunkReach{*chunk_};
    return full || window_ == 0 ? Reach(FullReach{}) : WindowReach{window_};
  }

 private:
  const GgufMetadata& metadata_;
  Count window_;
  std::optional<Count> chunk_;
  std::optional<Count> full_every_;
};

bool same_weight(const Weight& a, const Weight& b) {
  return a.name == b.name && a.outputs == b.outputs && a.inputs == b.inputs && a.copies == b.copies;
}

// The weights settle everything about a layer but its reach and whose cache it reads.
void group_layers(Model& model, std::vector<LayerGroup> layers, const GgufMetadata& metadata,
                  const std::vector<GgufLayerPlace>& places) {
  std::vector<const GgufLayerPlace*> firsts;
  for (const GgufLayerPlace& place : places) {
    LayerGroup& layer = layers[place.index];
    std::ranges::sort(layer.weights, {}, &Weight::name);
    std::size_t at = 0;
    while (at < firsts.size() &&
           (firsts[at]->reach.index() != place.reach.index() ||
            firsts[at]->owns_cache != place.owns_cache ||
            !std::ranges::equal(model.groups[at].weights, layer.weights, same_weight))) {
      ++at;
    }
    if (at == firsts.size()) {
      add_gguf_blocks(layer, metadata, place);
      model.groups.push_back(std::move(layer));
      firsts.push_back(&place);
    }
    model.groups[at].positions.push_back(place.index);
  }
}

std::vector<LayerGroup> sort_tensors(const GgufHeader& header, Count layer_count,
                                     GgufModel& result) {
  std::vector<LayerGroup> layers(layer_count);
  for (const GgufTensor& tensor : header.tensors) {
    const std::optional<LayerPath> path = split_at_layer(tensor.name);
    if (path && path->index >= layer_count)
      continue;  // multi-token prediction, which is not loaded
    Weight weight = gguf_weight(path ? path->below : tensor.name, tensor);
    result.tensors.push_back({{weight.role, tensor.dtype, weight.max_ways},
                              path ? std::optional(path->index) : std::nullopt,
                              tensor.elements});
    (path ? layers[path->index].weights : result.built.model.weights).push_back(std::move(weight));
  }
  return layers;
}

}  // namespace

GgufModel build_gguf_model(const GgufHeader& header, const std::optional<std::string>& like,
                           const WhatIf& what_if) {
  GgufModel result;
  Model& model = result.built.model;
  const Architecture architecture(header, like);
  const GgufMetadata metadata(header, result.built.inputs);
  const Count layer_count =
      metadata.at("block_count") - metadata.find("nextn_predict_layers").value_or(0);
  if (layer_count < 1 || layer_count > kMaxLayers)
    metadata.fail(fmt::format("it has {} layers", layer_count));
  std::vector<LayerGroup> layers = sort_tensors(header, layer_count, result);
  if (std::ranges::any_of(layers, [](const LayerGroup& layer) { return layer.weights.empty(); }) &&
      !metadata.is_per_layer("feed_forward_length")) {
    metadata.fail("some of its layers have no tensors");
  }

  const auto table = std::ranges::find(model.weights, "token_embd", &Weight::name);
  if (table == model.weights.end())
    refuse("{}: has no token_embd.weight, so it is not a language model", header.label);
  model.vocabulary = table->outputs;
  model.embedding_width = model.hidden = metadata.at("embedding_length");
  model.tied = std::ranges::find(model.weights, "output", &Weight::name) == model.weights.end();
  model.type = architecture.type(metadata.find("expert_count") > 0);
  model.dtype = kFp16;
  model.style.ggml = {!architecture.flag("no_rope"), architecture.flag("stream_first_after_mixer"),
                      architecture.flag("stream_first_after_mlp"),
                      architecture.flag("picks_after_stack")};
  if (metadata.find("context_length") > 0) {
    const Tokens limit =
        Tokens(metadata.at("context_length")).scaled(what_if.rope_scale().value_or(1));
    model.context = {limit, fmt::format("a context of {} tokens", readable(limit)),
                     what_if.rope_scale() ? Confidence::assumed : Confidence::exact};
  }

  const WindowPattern windows(architecture, metadata);
  if (!windows.is_known() && !like) {
    refuse(
        "{}: {} is not modelled for {}. Add --like {} to ignore it, and the figures will be marked "
        "as assumed.",
        header.label, kWindowKey, header.architecture, model.type);
  }
  const Count caching_layers =
      architecture.count("caching_layers")
          .value_or(layer_count - metadata.find("attention.shared_kv_layers").value_or(0));
  std::vector<GgufLayerPlace> places;
  for (Count layer = 0; layer < layer_count; ++layer) {
    const Reach own = windows.at(layer);
    places.push_back({layer, what_if.reach(layer, own, windows.has_windows()).value_or(own),
                      layer < caching_layers});
  }
  group_layers(model, std::move(layers), metadata, places);
  return result;
}

}  // namespace attncost
