#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "attncost/cli/setting_table.hpp"
#include "attncost/decide/report.hpp"

namespace attncost {

enum class Format : std::uint8_t { text, json, csv, markdown, junit, github, html };

struct Command;

// A command line, parsed.
struct Invocation {
  const Command* command;
  std::vector<std::string> arguments;  // as typed, after the command's name
  Settings settings;
  std::vector<std::string> operands;
  Format format = Format::text;
  std::optional<std::filesystem::path> output;
  bool explain = false;
  bool leaves_scenarios_out = false;  // of its file
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view operands;  // how the help names them; empty if it takes none
  std::vector<Group> groups;
  std::vector<Choice<Format>> formats;  // the default first
  std::string_view examples;
  // Empty if the command has written its own output.
  std::optional<Report> (*run)(Invocation& invocation);
  bool (*applies_to)(const Settings& scenario) = [](const Settings&) { return true; };

  [[nodiscard]] bool takes(Group group) const {
    return std::ranges::find(groups, group) != groups.end();
  }
};

Command estimate_command();
Command cost_command();
Command recommend_command();
Command check_command();
Command report_command();
Command sweep_command();
Command verify_command();
Command list_command();

}  // namespace attncost
