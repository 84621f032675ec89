#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "attncost/core/engine.hpp"
#include "attncost/core/weight_store.hpp"

namespace attncost {

// The formats that weights can be asked for in, whatever the checkpoint's own.
std::vector<std::string> weight_format_names();

// `name` is one of those, and `dtype` is that of the weights that are not quantized.
WeightStore store_named(const Model& model, DType dtype, std::string_view name,
                        const Engine& engine);

}  // namespace attncost
