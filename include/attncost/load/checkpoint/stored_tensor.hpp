#pragma once

#include <optional>
#include <string>
#include <vector>

#include "attncost/core/weight_store.hpp"

namespace attncost {

// The most elements or bytes that one tensor may claim, and the size of a file that lists none.
inline constexpr Count kLargestCheckpoint = Count{1} << 50;

// Tensors that an engine loads, as a checkpoint's headers describe them.
struct StoredTensor {
  WeightClass stored_as;
  std::optional<Count> layer;
  Count elements;
  bool follows_dtype = false;  // an engine casts it to the model's dtype
};

}  // namespace attncost
