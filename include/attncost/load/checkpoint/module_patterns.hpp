#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "attncost/core/model.hpp"
#include "attncost/load/checkpoint/module_regex.hpp"
#include "attncost/load/json.hpp"

namespace attncost {

// A quantization config's list of modules: parts of a path, globs, or patterns after "re:".
class ModulePatterns {
 public:
  // For AWQ and GPTQ, "attn" names self_attn too.
  enum class Matching : std::uint8_t { whole_parts, substrings };

  ModulePatterns() = default;
  explicit ModulePatterns(Matching matching) : matching_(matching) {}

  void add(const Json& pattern);
  void add_text(const std::string& pattern);
  [[nodiscard]] bool matches(const Weight& weight, std::optional<Count> layer) const;

 private:
  struct Expression {
    ModuleRegex regex;
    mutable std::map<std::string, bool> known;  // by module, if it holds for all layers alike
  };
  [[nodiscard]] bool expression_matches(const Weight& weight, const std::string& path) const;

  Matching matching_ = Matching::whole_parts;
  // Lists name each layer's modules one by one, so they are sorted by the layer that they name.
  std::multimap<std::optional<Count>, std::string> paths_;
  std::vector<Expression> expressions_;
};

}  // namespace attncost
