#include "attncost/load/checkpoint/module_patterns.hpp"

#include <fnmatch.h>

#include <algorithm>

#include <fmt/format.h>

#include "attncost/load/checkpoint/tensor_names.hpp"

namespace attncost {
namespace {

constexpr std::size_t kLongestPattern = 1000;
constexpr std::size_t kMostExpressions = 1000;

std::string module_path(const Weight& weight, std::optional<Count> layer) {
  if (!layer) return weight.name;
  std::string name = weight.name;
  // A checkpoint numbers its experts, and the first stands for all.
  if (const std::size_t at = name.find("experts.");
      weight.role == Role::experts && at != std::string::npos) {
    name.insert(at + std::string_view("experts.").size(), "0.");
  }
  return fmt::format("layers.{}.{}", *layer, name);
}

bool path_matches(const std::string& pattern, const std::string& path) {
  if (pattern.find('*') != std::string::npos) {
    return fnmatch(pattern.c_str(), path.c_str(), 0) == 0 ||
           fnmatch((pattern + (pattern.ends_with('.') ? "*" : ".*")).c_str(), path.c_str(), 0) == 0;
  }
  const std::string parts =
      (pattern.starts_with('.') ? "" : ".") + pattern + (pattern.ends_with('.') ? "" : ".");
  return ('.' + path + '.').find(parts) != std::string::npos;
}

}  // namespace

void ModulePatterns::add(const Json& pattern) {
  const std::string& text = pattern.text();
  if (text.size() > kLongestPattern)
    pattern.fail(fmt::format("is longer than the limit of {} characters", kLongestPattern));
  if (!text.starts_with("re:")) return add_text(text);
  if (expressions_.size() == kMostExpressions)
    pattern.fail(fmt::format("is past the limit of {} patterns", kMostExpressions));
  expressions_.push_back({ModuleRegex(pattern)});
}

void ModulePatterns::add_text(const std::string& pattern) {
  std::string path(without_model_prefix(pattern));
  const std::optional<LayerPath> layer = split_at_layer(path);
  paths_.emplace(layer ? std::optional(layer->index) : std::nullopt, std::move(path));
}

bool ModulePatterns::expression_matches(const Weight& weight, const std::string& path) const {
  if (expressions_.empty()) return false;
  std::vector<std::string> spellings{path};
  for (const std::string_view prefix : kModelPrefixes)
    spellings.push_back(std::string(prefix) + path);
  return std::ranges::any_of(expressions_, [&](const Expression& one) {
    if (one.regex.names_layers()) return one.regex.matches_any(spellings);
    const auto [known, is_new] = one.known.try_emplace(weight.name);
    if (is_new) known->second = one.regex.matches_any(spellings);
    return known->second;
  });
}

bool ModulePatterns::matches(const Weight& weight, std::optional<Count> layer) const {
  if (paths_.empty() && expressions_.empty()) return false;
  const std::string path = module_path(weight, layer);
  if (expression_matches(weight, path)) return true;
  // Engines load a layer's experts as one module, so "gate" is no part of its name.
  const std::size_t expert = path.find("experts.0.");
  const std::string module =
      expert == std::string::npos ? path : path.substr(0, path.find('.', expert));
  const auto names_it = [&](const auto& entry) {
    return path_matches(entry.second, path) ||
           (matching_ == Matching::substrings && module.find(entry.second) != std::string::npos);
  };
  const auto listed_under = [&](std::optional<Count> key) {
    const auto [first, end] = paths_.equal_range(key);
    return std::any_of(first, end, names_it);
  };
  return listed_under(std::nullopt) || (layer && listed_under(layer));
}

}  // namespace attncost
