#pragma once

#include <optional>
#include <string>

#include "attncost/core/units.hpp"

namespace attncost {

// A file that is one of several, such as model-00002-of-00005.gguf.
struct SplitName {
  std::string stem;
  std::string extension;
  Count part;
  Count parts;
  int digits_of_parts;  // DeepSeek writes six

  static std::optional<SplitName> parse(const std::string& name);
  [[nodiscard]] std::string name_of(Count other_part) const;
};

}  // namespace attncost
