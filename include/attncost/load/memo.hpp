#pragma once

#include <map>
#include <string>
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
    if (known == entries_.end()) {
      if (entries_.size() == kMostEntries) entries_.clear();
      known = entries_.emplace(key, made_by(load, settings, key)).first;
    }
    const Entry& entry = known->second;
    for (const ResolvedInput& input : entry.resolved) settings.resolve(input.name, input.value);
    return entry.value;
  }

 private:
  // Keeps a sweep over shapes in constant memory.
  static constexpr std::size_t kMostEntries = 256;

  struct Entry {
    Value value;
    std::vector<ResolvedInput> resolved;
  };

  template <class Load>
  Entry made_by(Load load, const Settings& settings, std::string key) {
    // A refusal names where its settings came from, so another scenario cannot share it.
    for (const GivenSetting& setting : settings.all_given()) key += setting.label;
    if (const auto known = refusals_.find(key); known != refusals_.end())
      throw InputError(known->second);
    const auto before = std::ssize(settings.resolved());
    try {
      Value value = load();
      return {std::move(value), {settings.resolved().begin() + before, settings.resolved().end()}};
    } catch (const InputError& refusal) {
      if (refusals_.size() == kMostEntries) refusals_.clear();
      refusals_.emplace(std::move(key), refusal);
      throw;
    }
  }

  std::map<std::string, Entry> entries_;
  std::map<std::string, InputError> refusals_;
};

}  // namespace attncost
