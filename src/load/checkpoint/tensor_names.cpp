#include "attncost/load/checkpoint/tensor_names.hpp"

#include <algorithm>
#include <charconv>

namespace attncost {

std::string_view without_model_prefix(std::string_view name) {
  const auto leads = [&](std::string_view prefix) { return name.starts_with(prefix); };
  while (std::ranges::any_of(kModelPrefixes, leads)) name.remove_prefix(name.find('.') + 1);
  return name;
}

std::optional<LayerPath> split_at_layer(std::string_view name) {
  for (std::size_t dot = name.find('.'); dot != std::string_view::npos;
       dot = name.find('.', dot + 1)) {
    std::uint32_t index = 0;
    const auto [end, error] = std::from_chars(name.data() + dot + 1, name.end(), index);
    if (error == std::errc() && end != name.end() && *end == '.')
      return LayerPath{index, {end + 1, name.end()}};
  }
  return std::nullopt;
}

bool mentions(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

}  // namespace attncost
