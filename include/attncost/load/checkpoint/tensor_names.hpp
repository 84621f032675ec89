#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "attncost/core/units.hpp"

namespace attncost {

// What checkpoints and their wrappers put before the same language model's modules.
inline constexpr auto kModelPrefixes = std::to_array<std::string_view>(
    {"model.", "model.language_model.", "language_model.", "language_model.model.", "thinker.",
     "thinker.model.", "backbone.", "language_model.backbone."});
std::string_view without_model_prefix(std::string_view name);

struct LayerPath {
  Count index;
  std::string_view below;
};
// At the first number between two dots: layers.3.mlp.up_proj is layer 3 and mlp.up_proj.
std::optional<LayerPath> split_at_layer(std::string_view name);

bool mentions(std::string_view name, std::initializer_list<std::string_view> parts);

}  // namespace attncost
