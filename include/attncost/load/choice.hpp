#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

namespace attncost {

template <class Value>
struct Choice {
  std::string_view name;
  Value value;
};

// The value of exactly that name, in a range of choices.
template <class Choices>
auto find_choice(const Choices& choices, std::string_view name) {
  const auto found = std::ranges::find(choices, name, [](const auto& one) { return one.name; });
  return found == choices.end() ? std::nullopt : std::optional(found->value);
}

}  // namespace attncost
