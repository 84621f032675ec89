#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace attncost {

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);
// Trimmed, and without the empty ones.
std::vector<std::string_view> comma_separated(std::string_view text);
// In `pattern`, a 0 stands for any digit.
bool ends_like(std::string_view text, std::string_view pattern);

// Names ignore case and punctuation, except that a mark between two digits still parts them:
// opt-1.3b is not opt13b.
std::string name_key(std::string_view name);
// As above, but a name typed with no punctuation at all matches too: llama318b.
bool names_match(std::string_view typed, std::string_view known);

// " Did you mean a or b?", or nothing if no name is near.
std::string did_you_mean(std::string_view typed, std::span<const std::string> known);

}  // namespace attncost
