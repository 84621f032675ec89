#include "attncost/load/settings.hpp"

#include <algorithm>
#include <limits>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "attncost/core/error.hpp"
#include "attncost/core/wording.hpp"
#include "attncost/load/files.hpp"
#include "attncost/load/names.hpp"
#include "attncost/load/quantity.hpp"

namespace attncost {

void Settings::give(GivenSetting setting) {
  remove(setting.name);
  given_.push_back(std::move(setting));
}

void Settings::remove(std::string_view name) {
  std::erase_if(given_, [&](const GivenSetting& setting) { return setting.name == name; });
}

void Settings::change(std::string_view name, std::string value) {
  std::vector<std::string>& values = std::ranges::find(given_, name, &GivenSetting::name)->values;
  values.resize(1);
  values.front() = std::move(value);
}

void Settings::start_over() {
  resolved_.clear();
  std::erase_if(given_,
                [](const GivenSetting& setting) { return setting.origin == Origin::derived; });
}

void Settings::excuse(std::string_view name) {
  const auto found = std::ranges::find(given_, name, &GivenSetting::name);
  if (found != given_.end()) found->is_shared = true;
}

void Settings::count_as_used(const Settings& other) {
  for (const ResolvedInput& input : other.resolved_) {
    if (has(input.name)) resolve(input.name, input.value);
  }
}

InputValue Settings::echo(std::string_view name) const {
  const auto known = std::ranges::find(resolved_, name, &ResolvedInput::name);
  if (known != resolved_.end()) return known->value;
  const std::string& typed = given(name)->values.front();
  const std::optional<Wide> count = parse_count(typed);
  return count && *count <= std::numeric_limits<Count>::max()
             ? InputValue(static_cast<Count>(*count))
             : InputValue(typed);
}

const GivenSetting* Settings::given(std::string_view name) const {
  const auto found = std::ranges::find(given_, name, &GivenSetting::name);
  return found == given_.end() ? nullptr : &*found;
}

std::string Settings::label(std::string_view name) const {
  const GivenSetting* setting = given(name);
  return setting != nullptr ? setting->label : fmt::format("--{}", name);
}

void Settings::fail(std::string_view name, std::string_view problem) const {
  refuse("{}: {}", label(name), problem);
}

const std::string* Settings::single(std::string_view name) const {
  const GivenSetting* setting = given(name);
  if (setting == nullptr) return nullptr;
  if (setting->values.size() != 1) {
    fail(name, fmt::format("takes one value, not {}; `attncost sweep` takes several",
                           setting->values.size()));
  }
  return &setting->values.front();
}

std::optional<std::string> Settings::text(std::string_view name) {
  const std::string* value = single(name);
  if (value == nullptr) return std::nullopt;
  std::string tidy(trimmed(*value));
  if (tidy.empty()) fail(name, "is empty; give it a value");
  resolve(name, tidy);
  return tidy;
}

std::vector<std::string> Settings::list(std::string_view name) {
  const GivenSetting* setting = given(name);
  if (setting == nullptr) return {};
  std::vector<std::string> items;
  for (const std::string& value : setting->values) {
    for (const std::string_view item : comma_separated(value)) items.emplace_back(item);
  }
  if (items.empty()) fail(name, "is empty; give it a value");
  resolve(name, fmt::format("{}", fmt::join(items, ",")));
  return items;
}

std::optional<std::filesystem::path> Settings::path(std::string_view name) {
  const std::optional<std::string> value = text(name);
  if (!value) return std::nullopt;
  resolve(name, portable_name(*value));
  return *value == "-" ? std::filesystem::path("-") : given(name)->folder / *value;
}

bool Settings::flag(std::string_view name) {
  const std::string* value = single(name);
  if (value == nullptr) return false;
  const std::string word = lower_case(trimmed(*value));
  if (word != "true" && word != "false")
    fail(name, fmt::format("must be true or false, not \"{}\"", *value));
  resolve(name, word == "true");
  return word == "true";
}

std::optional<Count> Settings::count(std::string_view name, CountRange range) {
  const std::string* value = single(name);
  if (value == nullptr) return std::nullopt;
  const std::optional<Wide> number = parse_count(*value);
  if (!number || *number < range.least || *number > range.most) {
    const bool takes_thousands = range.most >= kMaxBatch;
    fail(name, fmt::format("must be a whole number from {} to {}, not \"{}\"{}",
                           grouped(range.least), grouped(range.most), *value,
                           takes_thousands && !number
                               ? "; write it like 128000, 128k (x 1000) or 128K (x 1024)"
                               : ""));
  }
  resolve(name, static_cast<Count>(*number));
  return static_cast<Count>(*number);
}

Count Settings::count(std::string_view name, CountRange range, Count fallback) {
  const Count value = count(name, range).value_or(fallback);
  resolve(name, value);
  return value;
}

std::optional<Tokens> Settings::tokens(std::string_view name, Count least) {
  const std::optional<Count> value = count(name, {least, kMaxTokens});
  return value ? std::optional(Tokens(*value)) : std::nullopt;
}

std::optional<double> Settings::ratio(std::string_view name, double least, double most) {
  const std::string* value = single(name);
  if (value == nullptr) return std::nullopt;
  const std::optional<double> number = parse_ratio(*value);
  if (!number || *number < least || *number > most) {
    fail(name, fmt::format("must be a number from {} to {}, not \"{}\"", least, most, *value));
  }
  resolve(name, *number);
  return number;
}

double Settings::share_or(std::string_view name, double least, double fallback) {
  const double value = ratio(name, least, 1).value_or(fallback);
  resolve(name, value);
  return value;
}

std::optional<Bytes> Settings::size(std::string_view name) {
  const std::string* value = single(name);
  if (value == nullptr) return std::nullopt;
  const std::optional<Bytes> bytes = parse_size(*value);
  if (!bytes || *bytes == Bytes() || bytes->value() > std::numeric_limits<Count>::max()) {
    fail(name, fmt::format("must be a size with its unit, like 80GB or 80GiB, not \"{}\"", *value));
  }
  resolve(name, static_cast<Count>(bytes->value()));
  return bytes;
}

std::optional<Money> Settings::money(std::string_view name) {
  const std::string* value = single(name);
  if (value == nullptr) return std::nullopt;
  const std::optional<Money> amount = parse_money(*value);
  if (!amount)
    fail(name, fmt::format("must be an amount of dollars, like 2.50, not \"{}\"", *value));
  resolve(name, dollars(*amount));
  return amount;
}

std::optional<double> Settings::duration(std::string_view name) {
  const std::string* value = single(name);
  if (value == nullptr) return std::nullopt;
  const std::optional<double> seconds = parse_seconds(*value);
  if (!seconds)
    fail(name, fmt::format("must be a time of up to a year, like 500ms, 2s, 5m or 1h, not \"{}\"",
                           *value));
  resolve(name, *seconds);
  return seconds;
}

Tokens Settings::required_tokens() {
  const std::optional<Tokens> length = tokens("tokens", 1);
  if (!length) refuse("--tokens is missing; give the length of the input, like --tokens 32k");
  return *length;
}

std::string Settings::key_of(std::span<const std::string_view> names) const {
  std::string key;
  for (const GivenSetting& setting : given_) {
    if (std::ranges::find(names, setting.name) == names.end()) continue;
    key.append(setting.name).append(1, '\0').append(setting.folder.native()).append(1, '\0');
    for (const std::string& value : setting.values) key.append(value).append(1, '\0');
  }
  return key;
}

std::size_t Settings::choose(std::string_view name, std::span<const std::string> names) const {
  const std::string& value = *single(name);
  const auto found = std::ranges::find_if(
      names, [&](const std::string& known) { return names_match(value, known); });
  if (found == names.end())
    fail(name, fmt::format("must be {}, not \"{}\"", listed(names, "or"), value));
  return found - names.begin();
}

void Settings::resolve(std::string_view name, InputValue value, std::string detail) {
  const GivenSetting* setting = given(name);
  ResolvedInput input{std::string(name), std::move(value),
                      setting != nullptr ? setting->origin : Origin::default_value,
                      std::move(detail)};
  const auto known = std::ranges::find(resolved_, name, &ResolvedInput::name);
  if (known == resolved_.end()) {
    resolved_.push_back(std::move(input));
  } else {
    *known = std::move(input);
  }
}

std::vector<const GivenSetting*> Settings::unused() const {
  std::vector<const GivenSetting*> all;
  for (const GivenSetting& setting : given_) {
    const bool was_read =
        std::ranges::find(resolved_, setting.name, &ResolvedInput::name) != resolved_.end();
    if (!was_read && !setting.is_shared) all.push_back(&setting);
  }
  return all;
}

}  // namespace attncost
