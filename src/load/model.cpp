#include "attncost/load/model.hpp"

#include <algorithm>

#include "attncost/core/error.hpp"
#include "attncost/core/wording.hpp"
#include "attncost/load/checkpoint/gguf_model.hpp"
#include "attncost/load/checkpoint/quantization_config.hpp"
#include "attncost/load/checkpoint/safetensors.hpp"
#include "attncost/load/hub/hub_id.hpp"
#include "attncost/load/model_source.hpp"

namespace attncost {
namespace {

// Llama's layout, with nothing taken from its size.
ModelSource from_nothing(const Settings& settings, Notes& notes) {
  for (const char* name : {"layers", "hidden", "heads"}) {
    if (!settings.has(name)) {
      refuse(
          "name a model with --model (see `attncost list models`), or define one with --layers, "
          "--hidden and --heads");
    }
  }
  if (!settings.has("mlp-width")) notes.assume("A gated MLP 4 x hidden wide (--mlp-width).");
  if (!settings.has("vocab")) notes.assume("A vocabulary of 32,000 tokens (--vocab).");
  constexpr std::string_view kBare = R"({"model_type": "llama", "intermediate_size": null,
      "vocab_size": 32000, "max_position_embeddings": null})";
  return {"custom model", ModelConfig{Json::parse(kBare, "custom model", RepeatedKeys::refuse),
                                      Origin::default_value}};
}

// Sizing a part of a model as if it were the whole would say that it fits.
bool is_partial(const std::vector<StoredTensor>& tensors, const Model& model) {
  // A whole checkpoint may lack its towers, or experts that have no weights.
  constexpr double kLeastShare = 0.7;
  constexpr double kMostValuesInAByte = 4;
  double most_values = 0;
  std::vector<bool> is_stored(model.layers());
  for (const StoredTensor& tensor : tensors) {
    const DType dtype = tensor.stored_as.dtype;
    const bool may_be_packed =
        std::string_view(dtype.name).starts_with("int") && !tensor.stored_as.is_scale;
    most_values += static_cast<double>(tensor.elements) *
                   (may_be_packed ? dtype.bytes_per_element() * kMostValuesInAByte : 1);
    if (tensor.layer) is_stored[*tensor.layer] = true;
  }
  const auto lacks_a_layer = [&](const LayerGroup& group) {
    return !group.weights.empty() &&
           !std::ranges::all_of(group.positions,
                                [&](Count layer) -> bool { return is_stored[layer]; });
  };
  return most_values < kLeastShare * static_cast<double>(model.parameters()) ||
         std::ranges::any_of(model.groups, lacks_a_layer);
}

// Packed values are several to an element, so only plain checkpoints can be compared.
void warn_if_sizes_differ(const LoadedModel& loaded, const Model& model, Notes& notes) {
  constexpr double kTolerance = 0.02;
  double stored = 0;
  for (const StoredTensor& tensor : loaded.tensors) stored += static_cast<double>(tensor.elements);
  const auto described = static_cast<double>(model.parameters());
  if (loaded.quantization || std::abs(stored / described - 1) <= kTolerance) return;
  notes.warn(
      fmt::format("The checkpoint holds {} values, but its config describes {}. The weights are "
                  "sized from the checkpoint.",
                  readable_count(stored), readable_count(described)));
}

void read_checkpoint(const ModelSource& source, bool was_reshaped, Model& model,
                     LoadedModel& loaded) {
  Repository& repository = *source.repository;
  if (const std::optional<Json> file =
          loaded.quantization ? std::nullopt : repository.read_json("hf_quant_config.json")) {
    loaded.quantization = file->at("quantization");
  }
  std::optional<SafetensorsWeights> weights =
      was_reshaped ? std::nullopt
                   : read_safetensors(repository, source.safetensors, model, loaded.notes);
  if (!weights) return;
  if (is_partial(weights->tensors, model)) {
    loaded.notes.warn(
        "The checkpoint holds only part of the model that its config describes, so the weights are "
        "sized from the config.");
    return;
  }
  loaded.tensors = std::move(weights->tensors);
  if (model.dtype && weights->dtype && model.dtype->block_bytes != weights->dtype->block_bytes) {
    loaded.notes.assume(
        fmt::format("The checkpoint's own dtype is {}, though its config says {} (--dtype).",
                    weights->dtype->name, model.dtype->name));
  }
  if (weights->dtype) model.dtype = weights->dtype;
  warn_if_sizes_differ(loaded, model, loaded.notes);
}

ModelAddress address_of(const ModelSource& source) {
  ModelAddress address{
      .location = source.location, .gguf = source.gguf, .is_on_hub = source.is_on_hub};
  if (const std::optional<HubId> id = source.is_on_hub ? HubId::parse(source.name) : std::nullopt) {
    address.location = id->repository;
    if (id->revision != HubId().revision) address.revision = id->revision;
  }
  return address;
}

BuiltModel build_from(ModelSource& source, const std::optional<Family>& like, const WhatIf& what_if,
                      LoadedModel& loaded) {
  if (!source.config) {
    if (what_if.changes_weights()) {
      refuse(
          "{}: a GGUF file's tensors cannot be reshaped; name its preset or config.json, with "
          "--weight-dtype",
          source.name);
    }
    GgufModel gguf = build_gguf_model(read_gguf(*source.repository, source.gguf),
                                      like ? std::optional(like->type) : std::nullopt, what_if);

    loaded.tensors = std::move(gguf.tensors);
    return std::move(gguf.built);
  }
  source.config->like = like;
  BuiltModel built = build_model(*source.config, what_if);
  loaded.config = source.config->config;
  loaded.quantization = find_quantization(*loaded.config);
  if (source.repository) read_checkpoint(source, what_if.changes_weights(), built.model, loaded);
  return built;
}

}  // namespace

bool describes_model(const Settings& settings) {
  return settings.has("model") || settings.has("layers");
}

LoadedModel load_model(Settings& settings) {
  LoadedModel loaded;
  const bool is_named = settings.has("model");
  ModelSource source =
      is_named ? find_model(settings, loaded.notes) : from_nothing(settings, loaded.notes);
  if (is_named) settings.resolve("model", source.name);
  std::optional<Family> like;
  if (const std::optional<std::string> type = settings.text("like")) {
    like = Family::find(Catalog("families").require(*type, settings.label("like")).name);
    loaded.notes.warn(fmt::format(
        "The model is read as if it were of the type {} (--like), so every figure is assumed.",
        like->type));
  }
  const bool is_guess = like || !loaded.notes.assumptions.empty();

  const WhatIf what_if(settings);
  BuiltModel built = build_from(source, like, what_if, loaded);
  if (what_if.rope_scale() && built.model.style.positions != Positions::rotary) {
    settings.fail("rope-scale",
                  fmt::format("{} has no rotary positions to scale; leave it out", source.name));
  }
  built.model.name = source.name;
  if (is_guess) built.model.confidence = Confidence::assumed;
  loaded.model = std::make_shared<const Model>(std::move(built.model));
  loaded.inputs = std::move(built.inputs);
  loaded.notes.include(built.notes);
  loaded.address = address_of(source);
  if (what_if.changes_model()) loaded.address.location.clear();
  return loaded;
}

Model load_preset_model(const Preset& preset) {
  Settings none;
  return build_model(*source_of_preset(preset).config, WhatIf(none)).model;
}

}  // namespace attncost
