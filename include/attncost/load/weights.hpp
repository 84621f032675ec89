#pragma once

#include "attncost/core/weight_store.hpp"
#include "attncost/load/model.hpp"

namespace attncost {

// As --weight-dtype or --qlora asks, or else as the checkpoint or its config has them. `dtype` is
// that of the weights that are not quantized.
WeightStore load_weights(Settings& settings, const LoadedModel& loaded, DType dtype,
                         const Engine& engine, Notes& notes);

}  // namespace attncost
