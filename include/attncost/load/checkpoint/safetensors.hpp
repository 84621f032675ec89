#pragma once

#include <optional>
#include <vector>

#include "attncost/core/provenance.hpp"
#include "attncost/load/checkpoint/repository.hpp"
#include "attncost/load/checkpoint/stored_tensor.hpp"

namespace attncost {

struct SafetensorsWeights {
  std::vector<StoredTensor> tensors;
  std::optional<DType> dtype;  // that most of its floating-point values have
};

// From the headers alone. Empty if the repository does not hold the weights. `named` is the file
// that the user chose, if any.
std::optional<SafetensorsWeights> read_safetensors(Repository& repository, const std::string& named,
                                                   const Model& model, Notes& notes);

}  // namespace attncost
