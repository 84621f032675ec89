#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "attncost/load/json.hpp"

namespace attncost {

// A pattern after "re:" in a quantization config. As in Python's re.match, it matches from the
// start.
class ModuleRegex {
 public:
  explicit ModuleRegex(const Json& pattern);

  [[nodiscard]] bool matches_any(std::span<const std::string> paths) const;
  // Whether it may tell one layer from another.
  [[nodiscard]] bool names_layers() const { return names_layers_; }

 private:
  struct Compiled;

  std::shared_ptr<const Compiled> compiled_;
  std::vector<std::string> literals_;
  bool names_layers_;
};

}  // namespace attncost
