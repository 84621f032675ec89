#include "attncost/load/names.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

#include "attncost/core/wording.hpp"

namespace attncost {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_mark(char c) { return std::ispunct(static_cast<unsigned char>(c)) != 0 || c == ' '; }
char lowered(char c) { return static_cast<char>(std::tolower(static_cast<unsigned char>(c))); }

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t replaced = diagonal + (letter == b[at - 1] ? 0 : 1);
      diagonal = row[at];
      row[at] = std::min({replaced, row[at] + 1, row[at - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), lowered);
  return lower;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

bool ends_like(std::string_view text, std::string_view pattern) {
  const auto fits = [](char c, char wanted) { return wanted == '0' ? is_digit(c) : c == wanted; };
  return text.size() >= pattern.size() &&
         std::ranges::equal(text.substr(text.size() - pattern.size()), pattern, fits);
}

std::vector<std::string_view> comma_separated(std::string_view text) {
  std::vector<std::string_view> items;
  while (!text.empty()) {
    const std::string_view item = text.substr(0, text.find(','));
    if (!trimmed(item).empty()) items.push_back(trimmed(item));
    text.remove_prefix(std::min(item.size() + 1, text.size()));
  }
  return items;
}

std::string name_key(std::string_view name) {
  std::string key;
  bool after_mark = false;
  for (const char c : name) {
    if (!is_mark(c)) {
      if (after_mark && is_digit(c) && !key.empty() && is_digit(key.back())) key += '.';
      key += lowered(c);
    }
    after_mark = is_mark(c);
  }
  return key;
}

bool names_match(std::string_view typed, std::string_view known) {
  std::string key = name_key(known);
  if (std::ranges::none_of(typed, is_mark)) std::erase(key, '.');
  return name_key(typed) == key;
}

std::string did_you_mean(std::string_view typed, std::span<const std::string> known) {
  constexpr std::size_t kMostSuggestions = 3;
  constexpr std::size_t kLongestName = 100;
  const std::string key = name_key(typed.substr(0, kLongestName));
  std::vector<std::pair<std::size_t, std::string>> near;
  for (const std::string& name : known) {
    const std::string other = name_key(name);
    // a100 means one of the a100s sooner than it is a slip for a10.
    const bool is_start = key.size() >= 3 && other.starts_with(key + '.');
    const std::size_t distance = is_start ? 0 : edit_distance(key, other);
    const bool is_part = key.size() >= 3 && other.find(key) != std::string::npos;
    if (distance <= 1 + key.size() / 4 || is_part) near.emplace_back(distance, name);
  }
  std::ranges::sort(near);
  std::vector<std::string> names;
  for (const auto& [distance, name] : near) {
    if (names.size() < kMostSuggestions) names.push_back(name);
  }
  return names.empty() ? "" : " Did you mean " + listed(names, "or") + "?";
}

}  // namespace attncost
