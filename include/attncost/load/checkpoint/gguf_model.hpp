#pragma once

#include <optional>
#include <string>
#include <vector>

#include "attncost/load/checkpoint/gguf.hpp"
#include "attncost/load/checkpoint/stored_tensor.hpp"
#include "attncost/load/family/build.hpp"

namespace attncost {

struct GgufModel {
  BuiltModel built;
  std::vector<StoredTensor> tensors;
};

// A layer is what its tensors say it is. What the file leaves unsaid, such as the pattern of
// windows, comes from its architecture's entry in formats/gguf.json, or from that of the type
// `like`.
GgufModel build_gguf_model(const GgufHeader& header, const std::optional<std::string>& like,
                           const WhatIf& what_if);

}  // namespace attncost
