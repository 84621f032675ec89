#include "attncost/core/quantization.hpp"

namespace attncost {
namespace {

constexpr DType kFp4{"fp4", 1, 2};
constexpr DType kNf4{"nf4", 1, 2};

void store_one(WeightStore& store, const Weight& weight, std::optional<Count> layer, DType dtype,
               const QuantFormat* format) {
  store.add({weight.role, format != nullptr ? format->values : dtype, weight.max_ways}, layer,
            weight.elements());
  if (format == nullptr) return;
  for (const SideTable& table : format->side_tables) {
    const Count tiles =
        ceil_div(weight.outputs, table.rows) * ceil_div(weight.inputs, table.columns);
    store.add({weight.role, table.dtype, weight.max_ways, true}, layer, tiles * weight.copies);
  }
}

}  // namespace

QuantFormat fp8_blocks(Count rows, Count columns) { return {kFp8, {{kFp32, rows, columns}}}; }

QuantFormat awq(DType values, Count group) {
  return {values, {{kFp16, 1, group}, {values, 1, group}}};
}

QuantFormat gptq(DType values, Count group) {
  QuantFormat format = awq(values, group);
  format.side_tables.push_back({kInt32, kWhole, 1});  // each input's group
  return format;
}

// Its blocks run over the flattened matrix, so they are dtypes here and not tiles.
QuantFormat bitsandbytes_4bit(bool double_quantized) {
  if (!double_quantized)
    return {kNf4, {{{"fp32 for every 64", 4, 64}, 1, 1}, {{"codebook", 16 * 4}, kWhole, kWhole}}};
  return {kNf4,
          {{{"int8 for every 64", 1, 64}, 1, 1},
           {{"fp32 for every 16,384", 4, 64 * 256}, 1, 1},
           {{"codebooks", (16 + 256) * 4}, kWhole, kWhole}}};
}

QuantFormat bitsandbytes_8bit() { return {kInt8, {{kFp32, 1, kWhole}}}; }

QuantFormat mxfp4() { return {kFp4, {{kInt8, 1, 32}}}; }

QuantFormat nvfp4() { return {kFp4, {{kFp8, 1, 16}, {kFp32, kWhole, kWhole}}}; }

bool is_usually_quantized(const Weight& weight) {
  return weight.projection != Projection::none &&
         (weight.role == Role::mixer || weight.role == Role::feed_forward ||
          weight.role == Role::experts);
}

WeightStore store_weights(const Model& model, DType dtype, const FormatOf& format_of) {
  WeightStore store(model);
  for (const Weight& weight : model.weights) {
    store_one(store, weight, std::nullopt, dtype, format_of(weight, std::nullopt));
  }
  for (const LayerGroup& group : model.groups) {
    for (const Weight& weight : group.weights) {
      for (const Count layer : group.positions)
        store_one(store, weight, layer, dtype, format_of(weight, layer));
    }
  }
  // Which modules a real checkpoint quantizes is known only from its headers.
  store.confidence =
      std::max(model.confidence, store.is_quantized() ? Confidence::calibrated : Confidence::exact);
  return store;
}

WeightStore store_plainly(const Model& model, DType dtype) {
  return store_weights(model, dtype, [](const Weight&, std::optional<Count>) { return nullptr; });
}

}  // namespace attncost
