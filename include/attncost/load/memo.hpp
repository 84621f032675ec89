#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "attncost/core/error.hpp"
#include "attncost/load/settings.hpp"

namespace attncost {

// Remembers what a loader made, or why it refused, and which settings it resolved on the way.
template <class Value>
class Memo {
 public:
  // The reference lasts until the next call.
  template <class Load>
  const Value& get(Settings& settings, const std::string& key, Load load) {
    auto known = entries_.find(key);
    if (known != entries_.end() && known->second.blames_others_than(settings)) {
      entries_.erase(known);
      known = entries_.end();
    }
    if (known == entries_.end()) {
      if (entries_.size() == kMostEntries) entries_.clear();
      known = entries_.emplace(key, made_by(load, settings)).first;
    }
    const Entry& entry = known->second;
    for (const ResolvedInput& input : entry.resolved) settings.resolve(input.name, input.value);
    if (const auto* refusal = std::get_if<InputError>(&entry.outcome)) throw *refusal;
    return std::get<Value>(entry.outcome);
  }

 private:
  // Keeps a sweep over shapes in constant memory.
  static constexpr std::size_t kMostEntries = 256;

  struct Entry {
    std::variant<Value, InputError> outcome;
    std::vector<ResolvedInput> resolved;
    std::string blamed;  // a refusal names where its settings came from

    [[nodiscard]] bool blames_others_than(const Settings& settings) const {
      return std::holds_alternative<InputError>(outcome) && blamed != labels_of(settings);
    }
  };

  static std::string labels_of(const Settings& settings) {
    std::string labels;
    for (const GivenSetting& setting : settings.all_given()) labels += setting.label;
    return labels;
  }

  template <class Load>
  static Entry made_by(Load load, const Settings& settings) {
    const auto before = std::ssize(settings.resolved());
    try {
      Value value = load();
      return {std::move(value), {settings.resolved().begin() + before, settings.resolved().end()}};
    } catch (const InputError& refusal) {
      return {refusal, {}, labels_of(settings)};
    }
  }

  std::map<std::string, Entry> entries_;
};

}  // namespace attncost
