#include <algorithm>
#include <cstdio>
#include <exception>
#include <utility>

#include "attncost/cli/arguments.hpp"
#include "attncost/cli/completions.hpp"
#include "attncost/cli/manual.hpp"
#include "attncost/cli/output.hpp"
#include "attncost/core/error.hpp"
#include "attncost/load/names.hpp"
#include "attncost/render/json.hpp"

namespace attncost {
namespace {

constexpr int kFailed = 1;
constexpr int kBadInput = 2;
constexpr int kUnavailable = 3;

std::string overview(const std::vector<Command>& commands) {
  std::string text =
      "Memory and cost estimator for transformer models\nUsage: attncost COMMAND "
      "[FLAGS]\n\nCommands:\n";
  for (const Command& command : commands)
    text += fmt::format("  {:<12}{}\n", command.name, command.summary);
  return text + R"(
Examples:
  attncost estimate --model opt13b --tokens 128000
  attncost estimate --help
  attncost manual | man -l -
  source <(attncost completions bash)

Exit status: 0 done; 1 a budget or a verification failed; 2 bad input;
3 something outside is missing.
)";
}

int run(const std::vector<std::string>& arguments) {
  const std::vector<Command> commands{estimate_command(), cost_command(),   recommend_command(),
                                      check_command(),    report_command(), sweep_command(),
                                      verify_command(),   list_command()};
  const std::string first = arguments.empty() ? "--help" : arguments.front();
  if (first == "--help" || first == "-h" || first == "help" || first == "--version") {
    write_output(first == "--version" ? "attncost " ATTNCOST_VERSION "\n" : overview(commands),
                 std::nullopt);
    return 0;
  }
  if (first == "manual" || first == "completions") {
    write_output(first == "manual" ? manual(commands)
                                   : completions(commands, std::span(arguments).subspan(1)),
                 std::nullopt);
    return 0;
  }
  const auto command = std::ranges::find(commands, lower_case(first), &Command::name);
  if (command == commands.end()) {
    std::vector<std::string> names;
    for (const Command& known : commands) names.emplace_back(known.name);
    refuse("\"{}\" is not a command.{} See `attncost --help`.", first, did_you_mean(first, names));
  }

  std::optional<Invocation> invocation = parse_arguments(*command, std::span(arguments).subspan(1));
  if (!invocation) return 0;
  const std::optional<Report> report = command->run(*invocation);
  if (!report) return 0;
  refuse_unused(invocation->settings);
  write_report(*report, *invocation);
  return report->passed() ? 0 : kFailed;
}

// Read from the raw arguments, since the error may be that they do not parse.
bool asks_for_json(const std::vector<std::string>& arguments) {
  std::string previous;
  return std::ranges::any_of(arguments, [&](const std::string& argument) {
    const std::string word = lower_case(argument);
    return word == "--json" || word == "--format=json" ||
           (std::exchange(previous, word) == "--format" && word == "json");
  });
}

int report_failure(const std::vector<std::string>& arguments, const std::exception& error,
                   int status) {
  write_message(error.what());
  if (asks_for_json(arguments))
    static_cast<void>(std::fputs(render_json_error(error.what(), status).c_str(), stdout));
  return status;
}

}  // namespace
}  // namespace attncost

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  try {
    return attncost::run(arguments);
  } catch (const attncost::InputError& error) {
    return attncost::report_failure(arguments, error, attncost::kBadInput);
  } catch (const std::bad_alloc&) {
    return attncost::report_failure(
        arguments,
        std::runtime_error("this machine's memory ran out; free some, or raise the limit on it"),
        attncost::kUnavailable);
  } catch (const std::exception& error) {
    return attncost::report_failure(arguments, error, attncost::kUnavailable);
  }
}
