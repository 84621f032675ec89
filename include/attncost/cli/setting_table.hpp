#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "attncost/load/settings.hpp"

namespace attncost {

enum class Group : std::uint8_t {
  file,
  gate,
  sweep,
  model,
  what_if,
  size,
  precision,
  engine,
  training,
  hardware,
  price,
  workload,
  advice,
  budget,
  growth,
  verify
};
// The others say what to do with a file.
inline bool belongs_in_files(Group group) {
  return group >= Group::model && group != Group::verify;
}
std::string_view title_of(Group group);

// One row serves the flag, the key in a scenario file, and the help.
struct SettingSpec {
  Group group;
  std::string_view name;
  std::string_view placeholder;  // empty for a switch
  std::string_view help;
  std::string_view needs = {};  // for it to have any effect
  std::string_view alias = {};  // vLLM's spelling
};

std::span<const SettingSpec> setting_table();
const SettingSpec& spec_of(std::string_view name);

// ", since it needs --train", or nothing.
std::string reason_unused(std::string_view name);
// A setting that changed nothing is refused: whoever gave it expected it to.
void refuse_unused(const Settings& settings);

}  // namespace attncost
