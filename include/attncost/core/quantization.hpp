#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "attncost/core/weight_store.hpp"

namespace attncost {

// The side of a tile that spans its whole matrix.
inline constexpr Count kWhole = Count{1} << 40;

// A value for each tile of a matrix: a scale, a zero point or an index.
struct SideTable {
  DType dtype;
  Count rows;
  Count columns;
};

struct QuantFormat {
  DType values;
  std::vector<SideTable> side_tables;
};

// The formats that have one usual layout.
QuantFormat fp8_blocks(Count rows, Count columns);
QuantFormat awq(DType values, Count group);
QuantFormat gptq(DType values, Count group);
QuantFormat bitsandbytes_4bit(bool double_quantized);
QuantFormat bitsandbytes_8bit();
QuantFormat mxfp4();
QuantFormat nvfp4();

// The linear layers inside the stack. Quantizers leave the rest alone unless they are told not to.
bool is_usually_quantized(const Weight& weight);

// A weight's format, or null to leave it in the model's dtype. `layer` is empty outside the stack.
using FormatOf = std::function<const QuantFormat*(const Weight&, std::optional<Count> layer)>;

WeightStore store_weights(const Model& model, DType dtype, const FormatOf& format_of);
WeightStore store_plainly(const Model& model, DType dtype);

}  // namespace attncost
