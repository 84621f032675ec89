#include "attncost/load/checkpoint/module_regex.hpp"

#include <algorithm>
#include <cctype>
#include <regex>

namespace attncost {
namespace {

#ifdef __GLIBCXX__
// Without it, a pattern such as (.*)*x never finishes.
constexpr auto kRegexFlags = std::regex::ECMAScript | std::regex_constants::__polynomial;
#else
constexpr auto kRegexFlags = std::regex::ECMAScript;
#endif

// Each lookahead inside another multiplies the time by the length of the path.
bool nests_lookaheads(std::string_view pattern) {
  int depth = 0;  // of brackets, inside a lookahead
  bool in_class = false;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char c = pattern[at];
    if (c == '\\') {
      ++at;
    } else if (in_class || c == '[') {
      in_class = c != ']';
    } else if (pattern.substr(at, 3) == "(?=" || pattern.substr(at, 3) == "(?!") {
      if (depth++ > 0) return true;
    } else if (depth > 0) {
      depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    }
  }
  return false;
}

// Text that every match holds. Looking for it is a thousand times faster than std::regex.
std::vector<std::string> required_literals(std::string_view pattern) {
  std::vector<std::string> runs(1);
  int depth = 0;
  char closer = '\0';  // of a class or a count, while inside it
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool is_escaped = pattern[at] == '\\' && at + 1 < pattern.size();
    const char c = pattern[is_escaped ? ++at : at];
    const auto is_one_of = [&](std::string_view all) {
      return all.find(c) != std::string_view::npos;
    };
    if (closer != '\0') {
      if (!is_escaped && c == '[') return {};  // [[:digit:]] closes twice
      if (!is_escaped && c == closer) closer = '\0';
      continue;
    }
    // Past an alternative or a character's code, nothing is certain.
    if (is_escaped ? is_one_of("xuc0123456789") : c == '|' && depth == 0) return {};
    if (is_escaped ? std::isalnum(static_cast<unsigned char>(c)) == 0 : !is_one_of(".^$*+?{[()|")) {
      if (depth == 0) runs.back() += c;
      continue;
    }
    if (is_one_of("*+?{") && !runs.back().empty()) runs.back().pop_back();
    if (is_one_of("[{")) closer = c == '[' ? ']' : '}';
    depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    if (!runs.back().empty()) runs.emplace_back();
  }
  return runs;
}

}  // namespace

struct ModuleRegex::Compiled {
  std::regex regex;
};

ModuleRegex::ModuleRegex(const Json& pattern) {
  const std::string text = pattern.text().substr(std::string_view("re:").size());
  if (nests_lookaheads(text))
    pattern.fail("has a lookahead inside another; give --weight-dtype in its place");
  try {
    compiled_ = std::make_shared<const Compiled>(Compiled{std::regex(text, kRegexFlags)});
  } catch (const std::regex_error&) {
    pattern.fail("is not a pattern that can be read; give --weight-dtype in its place");
  }
  literals_ = required_literals(text);
  names_layers_ = text.find_first_of("0123456789") != std::string::npos ||
                  text.find("\\d") != std::string::npos;
}

bool ModuleRegex::matches_any(std::span<const std::string> paths) const {
  return std::ranges::any_of(paths, [&](const std::string& path) {
    const auto is_held = [&](const std::string& part) {
      return path.find(part) != std::string::npos;
    };
    return std::ranges::all_of(literals_, is_held) &&
           std::regex_search(path, compiled_->regex, std::regex_constants::match_continuous);
  });
}

}  // namespace attncost
