#include "attncost/load/checkpoint/split_name.hpp"

#include <fmt/format.h>

#include "attncost/load/names.hpp"

namespace attncost {

std::optional<SplitName> SplitName::parse(const std::string& name) {
  constexpr std::string_view kNumbers = "-00000-of-00000";
  const std::size_t dot = name.rfind('.');
  if (dot == std::string::npos || !ends_like(name.substr(0, dot), kNumbers)) return std::nullopt;
  const std::size_t stem = dot - kNumbers.size();
  return SplitName{name.substr(0, stem), name.substr(dot), std::stol(name.substr(stem + 1)),
                   std::stol(name.substr(stem + kNumbers.rfind('-') + 1))};
}

std::string SplitName::name_of(Count other_part) const {
  return fmt::format("{}-{:05}-of-{:05}{}", stem, other_part, parts, extension);
}

}  // namespace attncost
