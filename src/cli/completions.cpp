#include "attncost/cli/completions.hpp"

#include <algorithm>
#include <array>

#include "attncost/cli/arguments.hpp"
#include "attncost/core/error.hpp"
#include "attncost/load/listing.hpp"
#include "attncost/load/names.hpp"

namespace attncost {
namespace {

// A reply's first line is "files" if a path would do too. Each other is a word, a tab and its help.
constexpr auto kShellScripts = std::to_array<Choice<std::string_view>>({
    {"bash", R"sh(_attncost() {
  local kind word help
  COMPREPLY=()
  {
    read -r kind
    while IFS=$'\t' read -r word help; do COMPREPLY+=("$word"); done
  } < <("${1/#\~\//$HOME/}" completions -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  [[ $kind == files ]] || compopt +o default 2>/dev/null || true
}
complete -o default -F _attncost attncost
)sh"},
    {"zsh", R"sh(#compdef attncost
_attncost() {
  local -a lines offers
  lines=("${(@f)$(${~words[1]} completions -- "${(@)words[2,CURRENT]}" 2>/dev/null)}")
  offers=("${(@)${(@)${(@)lines[2,-1]//:/\\:}/%$'\t'/}/$'\t'/:}")
  _describe attncost offers && return
  [[ $lines[1] == files ]] && { compset -P '--*='; _files; }
}
if [[ $funcstack[1] == _attncost ]]; then _attncost; else compdef _attncost attncost; fi
)sh"},
    {"fish", R"sh(function __attncost_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l lines ($words[1] completions -- $words[2..] "$current" 2>/dev/null)
    string join \n -- $lines[2..]
    if test "$lines[1]" = files
        __fish_complete_path "$current"
    end
end
complete -c attncost -f -a '(__attncost_complete)'
)sh"},
});

constexpr auto kPresetTopics =
    std::to_array<Choice<std::string_view>>({{"model", "models"},
                                             {"like", "families"},
                                             {"engine", "engines"},
                                             {"gpu", "gpus"},
                                             {"api", "prices"},
                                             {"embedding-api", "prices"}});

struct Offers {
  std::vector<std::pair<std::string, std::string_view>> words;  // each with its help
  bool files = false;
};

// The lone words of a list in a line of help: "Where to run: cpu or cuda [cpu]".
Offers words_listed_in(std::string_view help) {
  std::string list(help.substr(0, help.find('[')));
  list.erase(0, list.find(':') + 1);
  if (const std::size_t last = list.rfind(" or "); last != std::string::npos)
    list.replace(last, 4, ",");
  Offers offers;
  for (const std::string_view word : comma_separated(list)) {
    if (word.find(' ') == std::string_view::npos) offers.words.emplace_back(word, "");
  }
  return offers;
}

Offers values_for(const SettingSpec& spec) {
  if (const auto topic = find_choice(kPresetTopics, spec.name)) {
    Offers offers{.files = spec.name == "model"};
    const std::vector<Listing> listings = list_presets({std::string(*topic)});
    for (const auto& row : listings.front().rows)
      offers.words.emplace_back(std::get<std::string>(*row.front().value), "");
    return offers;
  }
  if (spec.placeholder == "KIND" || spec.placeholder == "TYPE" || spec.name == "optimizer")
    return words_listed_in(spec.help);
  return {.files = spec.placeholder == "FILE"};
}

// `flag` is the last that was typed, if it may still be waiting for a value.
Offers offers_in(const Command& command, std::string_view flag, std::string_view current) {
  std::vector<const SettingSpec*> specs = specs_of(command);
  for (const SettingSpec& spec : output_specs()) specs.push_back(&spec);
  Offers offers;
  if (current.starts_with('-')) {
    for (const SettingSpec* spec : specs)
      offers.words.emplace_back(fmt::format("--{}", spec->name), spec->help);
    offers.words.emplace_back("--help", "Show the flags and some examples");
    return offers;
  }
  if (flag == "--format") return words_listed_in(formats_help(command));
  for (const SettingSpec* spec : specs) {
    const bool is_named =
        flag.size() > 2 && (flag.substr(2) == spec->name || flag.substr(2) == spec->alias);
    if (is_named && !spec->placeholder.empty()) return values_for(*spec);
  }
  if (command.operands == "TOPIC") return words_listed_in(command.summary);
  return {.files = command.operands == "FILE"};
}

Offers offers_after(std::span<const Command> commands, std::span<const std::string> before,
                    std::string_view current) {
  Offers offers;
  if (before.empty()) {
    for (const Command& command : commands)
      offers.words.emplace_back(command.name, command.summary);
    offers.words.emplace_back("completions", "The completion script for a shell");
    offers.words.emplace_back("manual", "The man page");
    return offers;
  }
  if (before.size() == 1 && before.front() == "completions") {
    for (const auto& script : kShellScripts) offers.words.emplace_back(script.name, "");
  }
  const auto command = std::ranges::find(commands, before.front(), &Command::name);
  if (command == commands.end()) return offers;
  // In a sweep, a flag goes on taking values.
  while (command->takes(Group::sweep) && before.size() > 1 && !before.back().starts_with("--"))
    before = before.first(before.size() - 1);
  return offers_in(*command, before.back(), current);
}

std::string reply_to(std::span<const Command> commands, std::span<const std::string> typed) {
  std::vector<std::string> before(typed.begin(), typed.end() - 1);
  // bash parts --flag=value into three words, and the other shells leave it whole.
  std::erase(before, "=");
  std::string current = typed.back() == "=" ? "" : typed.back();
  const std::string prefix =
      current.substr(0, current.starts_with("--") ? current.find('=') + 1 : 0);
  if (!prefix.empty()) before.push_back(prefix.substr(0, prefix.size() - 1));
  current.erase(0, prefix.size());

  const Offers offers = offers_after(commands, before, current);
  std::string reply = offers.files ? "files\n" : "words\n";
  for (const auto& [word, help] : offers.words) {
    if (word.starts_with(current)) reply += fmt::format("{}{}\t{}\n", prefix, word, help);
  }
  return reply;
}

}  // namespace

std::string completions(std::span<const Command> commands, std::span<const std::string> arguments) {
  if (arguments.size() > 1 && arguments.front() == "--")
    return reply_to(commands, arguments.subspan(1));
  for (const auto& [shell, script] : kShellScripts) {
    if (arguments.size() == 1 && arguments.front() == shell) return std::string(script);
  }
  refuse("name a shell: `attncost completions bash`, `zsh` or `fish`");
}

}  // namespace attncost
