#pragma once

#include <string>

#include "attncost/core/weight_store.hpp"
#include "attncost/load/model.hpp"

namespace attncost {

// What --weight-dtype or --qlora asks for, or nothing.
std::string load_weight_format(Settings& settings);

// In that format, or else as the checkpoint or its config has them. `dtype` is that of the weights
// that are not quantized.
WeightStore load_weights(const LoadedModel& loaded, const std::string& format, DType dtype,
                         const Engine& engine, Notes& notes);

}  // namespace attncost
