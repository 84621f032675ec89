#include "attncost/core/named_weights.hpp"

#include <array>

#include "attncost/core/ggml.hpp"
#include "attncost/core/quantization.hpp"

namespace attncost {
namespace {

constexpr Count kDefaultGroup = 128;
constexpr std::array kPlainFormats{kFp32, kFp16, kBf16};

struct NamedFormat {
  std::string_view name;
  QuantFormat (*format)();
};

constexpr auto kNamedFormats = std::to_array<NamedFormat>({
    {"fp8", [] { return fp8_blocks(1, kWhole); }},
    {"int8", bitsandbytes_8bit},
    {"int4", [] { return awq(kInt4, kDefaultGroup); }},
    {"awq", [] { return awq(kInt4, kDefaultGroup); }},
    {"gptq", [] { return gptq(kInt4, kDefaultGroup); }},
    {"nf4", [] { return bitsandbytes_4bit(true); }},
    {"mxfp4", mxfp4},
    {"nvfp4", nvfp4},
});

WeightStore store_in(const Model& model, DType dtype, const NamedFormat& named,
                     const Engine& engine) {
  const QuantFormat format = named.format();
  // MXFP4 checkpoints quantize only the experts, where there are any.
  const bool experts_only = named.name == "mxfp4" && model.has_experts();
  // transformers gives bitsandbytes linear modules only, and experts are bare tensors.
  const bool spares_experts = named.name == "nf4" && engine.is<TorchRuntime>();
  return store_weights(model, dtype, [&](const Weight& weight, std::optional<Count>) {
    const bool is_spared = weight.role == Role::experts ? spares_experts : experts_only;
    return is_usually_quantized(weight) && !is_spared ? &format : nullptr;
  });
}

}  // namespace

std::vector<std::string> weight_format_names() {
  std::vector<std::string> names;
  names.reserve(kPlainFormats.size() + kNamedFormats.size());
  for (const DType plain : kPlainFormats) names.emplace_back(plain.name);
  for (const NamedFormat& named : kNamedFormats) names.emplace_back(named.name);
  for (const std::string& mix : gguf_mix_names()) names.push_back(mix);
  return names;
}

WeightStore store_named(const Model& model, DType dtype, std::string_view name,
                        const Engine& engine) {
  for (const DType plain : kPlainFormats) {
    if (name == plain.name) return store_plainly(model, plain);
  }
  for (const NamedFormat& named : kNamedFormats) {
    if (name == named.name) return store_in(model, dtype, named, engine);
  }
  return store_as_gguf(model, name);
}

}  // namespace attncost
