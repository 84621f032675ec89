#include "attncost/load/checkpoint/split_name.hpp"

#include <fmt/format.h>

#include "attncost/load/names.hpp"

namespace attncost {

std::optional<SplitName> SplitName::parse(const std::string& name) {
  constexpr std::string_view kPart = "-00000-of-";
  const std::size_t dot = name.rfind('.');
  if (dot == std::string::npos) return std::nullopt;
  for (const int digits : {5, 6}) {
    const std::string numbers = std::string(kPart).append(digits, '0');
    if (!ends_like(name.substr(0, dot), numbers)) continue;
    const std::size_t stem = dot - numbers.size();
    return SplitName{name.substr(0, stem), name.substr(dot), std::stol(name.substr(stem + 1)),
                     std::stol(name.substr(stem + kPart.size())), digits};
  }
  return std::nullopt;
}

std::string SplitName::name_of(Count other_part) const {
  return fmt::format("{}-{:05}-of-{:0{}}{}", stem, other_part, parts, digits_of_parts, extension);
}

}  // namespace attncost
