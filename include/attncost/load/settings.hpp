#pragma once

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "attncost/core/money.hpp"
#include "attncost/core/provenance.hpp"
#include "attncost/load/choice.hpp"

namespace attncost {

// A setting as the user wrote it, on the command line or in a scenario file.
struct GivenSetting {
  std::string name;
  std::vector<std::string> values;
  std::string label;  // names it in a message: --tokens, or attncost.json: scenarios.a.tokens
  Origin origin = Origin::flag;
  std::filesystem::path folder;  // that its paths are relative to
  bool is_shared = false;        // by several scenarios, of which some may have no use for it
};

struct CountRange {
  Count least;
  Count most;
};

// Turns settings into typed values, and remembers each value that it handed out. A given setting
// that nothing asked for would be silently ignored, so unused() lets the caller refuse it.
class Settings {
 public:
  // Replaces an earlier setting of the same name.
  void give(GivenSetting setting);
  void remove(std::string_view name);
  // Gives a setting that is already there one other value.
  void change(std::string_view name, std::string value);
  // Excuses a setting from being used.
  void excuse(std::string_view name);
  // Forgets what was resolved or derived, for the next point of a sweep.
  void start_over();
  // Counts whatever `other` resolved as used here too.
  void count_as_used(const Settings& other);

  [[nodiscard]] bool has(std::string_view name) const { return given(name) != nullptr; }
  [[nodiscard]] const GivenSetting* given(std::string_view name) const;
  [[nodiscard]] const std::vector<GivenSetting>& all_given() const { return given_; }
  [[nodiscard]] std::string label(std::string_view name) const;
  [[noreturn]] void fail(std::string_view name, std::string_view problem) const;

  std::optional<std::string> text(std::string_view name);
  // Several values, or one with commas.
  std::vector<std::string> list(std::string_view name);
  std::optional<std::filesystem::path> path(std::string_view name);
  bool flag(std::string_view name);
  std::optional<Count> count(std::string_view name, CountRange range);
  Count count(std::string_view name, CountRange range, Count fallback);
  std::optional<Tokens> tokens(std::string_view name, Count least);
  std::optional<double> ratio(std::string_view name, double least, double most);
  // A ratio of at most 1.
  double share_or(std::string_view name, double least, double fallback);
  std::optional<Bytes> size(std::string_view name);
  std::optional<Money> money(std::string_view name);
  // In seconds, from 500ms, 2s, 5m or 1h.
  std::optional<double> duration(std::string_view name);
  Tokens required_tokens();

  // Equal exactly when these settings were given alike.
  [[nodiscard]] std::string key_of(std::span<const std::string_view> names) const;

  // The first of several names for one value is the one that the output echoes.
  template <class Value>
  std::optional<Value> choice(std::string_view name, std::span<const Choice<Value>> choices) {
    if (!has(name)) return std::nullopt;
    std::vector<std::string> names;
    for (const Choice<Value>& option : choices) names.emplace_back(option.name);
    const Value value = choices[choose(name, names)].value;
    resolve_choice(name, choices, value);
    return value;
  }
  template <class Value>
  Value choice(std::string_view name, std::span<const Choice<Value>> choices, Value fallback) {
    const Value value = choice(name, choices).value_or(fallback);
    resolve_choice(name, choices, value);
    return value;
  }

  // Which of the names was given.
  [[nodiscard]] std::size_t choose(std::string_view name, std::span<const std::string> names) const;

  // Records the value in force, whether it was given or is a default.
  void resolve(std::string_view name, InputValue value, std::string detail = "");
  [[nodiscard]] const std::vector<ResolvedInput>& resolved() const { return resolved_; }
  // The value in force, or as it was typed if it has not been read.
  [[nodiscard]] InputValue echo(std::string_view name) const;
  [[nodiscard]] std::vector<const GivenSetting*> unused() const;

 private:
  template <class Value>
  void resolve_choice(std::string_view name, std::span<const Choice<Value>> choices, Value value) {
    resolve(name, std::string(std::ranges::find(choices, value, &Choice<Value>::value)->name));
  }
  [[nodiscard]] const std::string* single(std::string_view name) const;

  std::vector<GivenSetting> given_;
  std::vector<ResolvedInput> resolved_;
};

}  // namespace attncost
