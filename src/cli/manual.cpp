#include "attncost/cli/manual.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "attncost/cli/arguments.hpp"
#include "attncost/core/wording.hpp"

namespace attncost {
namespace {

constexpr std::string_view kManualOpening = R"(.nr HY 0
.nh
.ad l
.SH NAME
attncost \- memory and cost estimator for transformer models
.SH SYNOPSIS
.B attncost
.I COMMAND
.RI [ FLAGS ]
.br
.B attncost completions
.BR bash | zsh | fish
.br
.B attncost manual
.SH DESCRIPTION
Says what a model needs at a length, whether it fits, how slow it is, what it costs, and what to do
instead.
A command's
.I FILE
is a scenario file: JSON whose keys are the names of the flags.
)";

constexpr std::string_view kManualClosing = R"(.SH EXIT STATUS
.TP
.B 0
Done.
.TP
.B 1
A budget or a verification failed.
.TP
.B 2
Bad input.
.TP
.B 3
Something outside is missing: the network, a driver, or room on a disk.
.SH ENVIRONMENT
.TP
.B ATTNCOST_CONFIG_DIR
The folder of your own presets, in place of $XDG_CONFIG_HOME/attncost or \(ti/.config/attncost.
.TP
.BR HF_TOKEN ", " HF_HOME ", " HF_HUB_CACHE ", " HF_HUB_OFFLINE ", " HF_ENDPOINT
For a Hub id, as in Hugging Face's own tools.
.TP
.B NO_COLOR
No colour, even on a terminal.
)";

// Hyphens and quotes must survive being copied into a shell, and no line may become a request.
std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) {
    switch (c) {
      case '\\':
        escaped += "\\e";
        break;
      case '-':
        escaped += "\\-";
        break;
      case '\'':
        escaped += "\\(aq";
        break;
      case '`':
        escaped += "\\(ga";
        break;
      case '\n':
        escaped += "\n\\&";
        break;
      default:
        escaped += c;
    }
  }
  return escaped;
}

std::string command_entry(const Command& command) {
  std::vector<std::string> groups;
  for (const SettingSpec* spec : specs_of(command)) {
    const std::string title(title_of(spec->group));
    if (std::ranges::find(groups, title) == groups.end()) groups.push_back(title);
  }
  groups.emplace_back("Output");
  return fmt::format(
      ".SS {}{}\n{}.\n.PP\nFlags: {}.\n.br\nFormats: {}.\n.PP\n.in 0\n.EX\n{}\n.EE\n.in\n",
      command.name, command.operands.empty() ? "" : fmt::format(" [{}]", command.operands),
      roff(command.summary), listed(groups, "and"), formats_help(command), roff(command.examples));
}

std::string flag_entry(const SettingSpec& spec) {
  const std::string alias = spec.alias.empty() ? "" : fmt::format(", --{}", spec.alias);
  const std::string needs = spec.needs.empty() ? "" : fmt::format(" Needs {}.", spec.needs);
  return fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n",
                     roff(fmt::format("--{}{}", spec.name, alias)), roff(spec.placeholder),
                     roff(fmt::format("{}.{}", spec.help, needs)));
}

}  // namespace

std::string manual(std::span<const Command> commands) {
  std::string page = ".TH ATTNCOST 1 \"\" \"attncost " ATTNCOST_VERSION "\" \"User Commands\"\n";
  page.append(kManualOpening).append(".SH COMMANDS\n");
  for (const Command& command : commands) page += command_entry(command);
  page += ".SH FLAGS\nA default is in brackets.\n";
  std::string_view title;
  for (const SettingSpec& spec : setting_table()) {
    if (title != title_of(spec.group)) page += fmt::format(".SS {}\n", title_of(spec.group));
    title = title_of(spec.group);
    page += flag_entry(spec);
  }
  page += ".SS Output\n";
  for (const SettingSpec& spec : output_specs()) page += flag_entry(spec);
  return page.append(kManualClosing);
}

}  // namespace attncost
