#include "attncost/cli/output.hpp"
#include "attncost/cli/scenarios.hpp"
#include "attncost/core/error.hpp"
#include "attncost/core/wording.hpp"
#include "attncost/load/engine.hpp"
#include "attncost/load/files.hpp"
#include "attncost/load/workload.hpp"

namespace attncost {
namespace {

// Strategies are compared for documents, not for training, conversations or a log's own models.
bool has_strategies(const Settings& settings) {
  const bool is_fixed = settings.has("train") || settings.has("turns") ||
                        settings.has("cache-read-tokens") || settings.has("cache-write-tokens");
  return !is_fixed && (describes_api(settings) || describes_model(settings));
}

void review_scenario(Report& report, Settings& settings, Sources& sources) {
  Review& review = report.review.emplace();
  const auto traffic =
      read_mean_traffic(report, settings, sources, {.bills = true, .advises = true});
  if (has_strategies(settings)) {
    const Question question = read_question(report, settings, sources, traffic.get());
    report.recommendation = recommend(question, report.notes);
    review.volumes = cost_by_volume(*report.recommendation);
    review.sensitivity = sensitivity_of(question);
  }
  const Deployment deployment = read_deployment(report, settings, sources, traffic.get());
  report.check = check(deployment, std::nullopt);
  if (!report.recommendation && !report.trace_cost && !deployment.apis.empty())
    add_cost(report, settings, sources);
  if (deployment.self_hosted) {
    const Scenario run = longest_run(deployment);
    add_estimate(report, run);
    review.memory = memory_by_length(run, common_engines());
  }
}

std::string command_line(const Invocation& invocation) {
  std::string line = "attncost report";
  for (const std::string& argument : invocation.arguments) {
    const std::size_t value = argument.starts_with("--") ? argument.find('=') + 1 : 0;
    line += fmt::format(" {}{}", argument.substr(0, value),
                        shell_word(portable_name(argument.substr(value))));
  }
  return line;
}

std::optional<Report> run_report(Invocation& invocation) {
  default_to_scenario_file(invocation, true);
  const bool to_stdout = !invocation.output || *invocation.output == "-";
  if (to_stdout && invocation.format == Format::markdown)
    refuse("Markdown keeps its charts in files beside it; add --output review.md");
  if (to_stdout && invocation.format == Format::html && stdout_is_terminal())
    refuse("name the file to write, like --output review.html");
  Report report = run_each(invocation, review_scenario);
  report.command = command_line(invocation);
  return report;
}

}  // namespace

Command report_command() {
  using enum Group;
  return {"report",
          "An architecture review, as HTML or Markdown",
          "FILE",
          {file, model, what_if, size, precision, engine, training, hardware, price, workload,
           advice, budget},
          {{"html", Format::html}, {"markdown", Format::markdown}, {"json", Format::json}},
          R"(  attncost report --output review.html
  attncost report contracts.json --output review.md
  attncost report --model llama3.1-8b --gpu l40s --tokens 47k --output review.html)",
          run_report};
}

}  // namespace attncost
