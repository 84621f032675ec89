#include "attncost/load/weights.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "attncost/core/ggml.hpp"
#include "attncost/core/quantization.hpp"
#include "attncost/core/wording.hpp"
#include "attncost/load/checkpoint/quantization_config.hpp"
#include "attncost/load/names.hpp"

namespace attncost {
namespace {

constexpr Count kDefaultGroup = 128;

constexpr auto kNamedFormats = std::to_array<Choice<QuantFormat (*)()>>({
    {"fp8", [] { return fp8_blocks(1, kWhole); }},
    {"int8", bitsandbytes_8bit},
    {"int4", [] { return awq(kInt4, kDefaultGroup); }},
    {"awq", [] { return awq(kInt4, kDefaultGroup); }},
    {"gptq", [] { return gptq(kInt4, kDefaultGroup); }},
    {"nf4", [] { return bitsandbytes_4bit(true); }},
    {"mxfp4", mxfp4},
    {"nvfp4", nvfp4},
});

// MXFP4 checkpoints quantize only the experts, where there are any.
WeightStore store_named(const Model& model, DType dtype, std::string_view name,
                        const QuantFormat& format) {
  const bool experts_only = name == "mxfp4" && model.has_experts();
  return store_weights(model, dtype, [&](const Weight& weight, std::optional<Count>) {
    return is_usually_quantized(weight) && (!experts_only || weight.role == Role::experts)
               ? &format
               : nullptr;
  });
}

WeightStore store_as_asked(Settings& settings, const std::string& typed, const Model& model,
                           DType dtype) {
  std::vector<std::string> names;
  const auto is_asked = [&](std::string_view name) {
    names.emplace_back(name);
    if (names_match(typed, name)) settings.resolve("weight-dtype", names.back());
    return names_match(typed, name);
  };
  for (const DType plain : {kFp32, kFp16, kBf16}) {
    if (is_asked(plain.name)) return store_plainly(model, plain);
  }
  for (const auto& [name, format] : kNamedFormats) {
    if (is_asked(name)) return store_named(model, dtype, name, format());
  }
  for (const std::string& mix : gguf_mix_names()) {
    if (is_asked(mix)) return store_as_gguf(model, mix);
  }
  settings.fail("weight-dtype", fmt::format("must be {}, not \"{}\"", listed(names, "or"), typed));
}

}  // namespace

WeightStore load_weights(Settings& settings, const LoadedModel& loaded, DType dtype,
                         const Engine& engine, Notes& notes) {
  const Model& model = *loaded.model;
  const bool is_qlora = settings.has("train") && settings.flag("qlora");
  const std::optional<std::string> typed = settings.text("weight-dtype");
  const bool is_nf4 = typed ? names_match(*typed, "nf4") : is_qlora;
  if (is_qlora && !is_nf4)
    settings.fail(
        "qlora",
        "means nf4 weights; leave out --weight-dtype, or give --lora-rank in place of this");
  if (is_nf4 && engine.is<TorchRuntime>()) {
    if (typed) settings.resolve("weight-dtype", std::string("nf4"));
    if (model.has_experts())
      notes.assume(
          "The experts stay unquantized, since transformers gives bitsandbytes only linear "
          "modules.");
    return store_as_nf4(model, dtype);
  }
  if (typed) return store_as_asked(settings, *typed, model, dtype);
  if (loaded.tensors.empty()) {
    return loaded.quantization
               ? store_as_configured(model, dtype, *loaded.config, *loaded.quantization, notes)
               : store_plainly(model, dtype);
  }
  WeightStore store(model);
  for (StoredTensor tensor : loaded.tensors) {
    if (tensor.follows_dtype) tensor.stored_as.dtype = dtype;
    store.add(tensor.stored_as, tensor.layer, tensor.elements);
  }
  return store;
}

}  // namespace attncost
