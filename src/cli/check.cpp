#include <algorithm>
#include <utility>

#include "attncost/cli/output.hpp"
#include "attncost/cli/scenarios.hpp"
#include "attncost/core/error.hpp"
#include "attncost/core/wording.hpp"
#include "attncost/decide/caveats.hpp"
#include "attncost/decide/changes.hpp"
#include "attncost/load/baseline.hpp"
#include "attncost/load/budgets.hpp"

namespace attncost {
namespace {

constexpr std::string_view kStarterFile = R"({
  "format_version": 1,
  "defaults": { "tokens": "8k", "max-tokens": "32k", "output-tokens": 500 },
  "scenarios": {
    "hosted": {
      "api": "claude-sonnet-4-6",
      "requests-per-month": "100k",
      "max-monthly-usd": 4000
    },
    "on-prem": {
      "model": "llama3.1-8b",
      "engine": "vllm",
      "gpu": "h100",
      "batch": 8,
      "max-memory": "70GiB"
    }
  }
}
)";

void write_starter_file(const Invocation& invocation) {
  refuse_unused(invocation.settings);
  const std::filesystem::path file = invocation.operands.empty()
                                         ? invocation.output.value_or(kDefaultScenarioFile)
                                         : std::filesystem::path(invocation.operands.front());
  std::error_code unreadable;
  if (std::filesystem::exists(file, unreadable))
    refuse("{}: exists already; name another file, or remove it", file.string());
  write_output(kStarterFile, file);
  write_message(
      fmt::format("wrote {}; put your own figures in it, and run `attncost check`", file.string()));
}

void add_check(Report& report, Settings& settings, Sources& sources, const Baseline* baseline,
               bool records) {
  const auto traffic = read_mean_traffic(report, settings, sources, {.bills = true});
  const Deployment deployment = read_deployment(report, settings, sources, traffic.get());
  const Yardstick yardstick{baseline, load_max_increase(settings)};
  Snapshot described{.basis = basis_of(deployment, report.model_inputs,
                                       std::exchange(report.trace_cost, std::nullopt))};
  for (const ResolvedInput& input : settings.resolved())
    described.inputs[input.name] = written(input.value);
  report.check = records ? record_scenario(deployment, std::move(described))
                         : check_scenario(deployment, report.scenario, std::move(described),
                                          yardstick, report.notes);

  if (yardstick.max_increase && baseline == nullptr && !records) {
    if (settings.given("max-increase")->origin == Origin::flag)
      settings.fail("max-increase", "needs --baseline");
    report.notes.warn("Growth is not checked, since there is no --baseline.");
  }
  if (deployment.self_hosted) add_caveats(longest_run(deployment), report.notes);
}

std::optional<Report> run_check(Invocation& invocation) {
  Settings& flags = invocation.settings;
  if (flags.flag("init")) {
    write_starter_file(invocation);
    return std::nullopt;
  }
  const bool records = flags.flag("record");
  const bool has_limit =
      flags.has("max-request-usd") || flags.has("max-monthly-usd") || flags.has("max-increase");
  default_to_scenario_file(invocation, records || has_limit);
  if (records) invocation.format = Format::json;
  std::optional<Baseline> baseline;
  if (const auto file = records ? std::nullopt : flags.path("baseline"))
    baseline = read_baseline(*file);
  Report report = run_each(invocation, [&](Report& part, Settings& settings, Sources& sources) {
    add_check(part, settings, sources, baseline ? &*baseline : nullptr, records);
  });
  if (!baseline) return report;
  std::vector<std::string> names;
  for (const Report& part : report.parts) names.push_back(part.scenario);
  report.comparison = compare_scenarios(names, *baseline, !invocation.leaves_scenarios_out);
  return report;
}

}  // namespace

Command check_command() {
  using enum Group;
  return {"check",
          "Budgets in CI, alone or against a baseline",
          "FILE",
          {file, gate, budget, model, what_if, size, precision, engine, training, hardware, price,
           workload, growth},
          {{"text", Format::text},
           {"json", Format::json},
           {"markdown", Format::markdown},
           {"junit", Format::junit},
           {"github", Format::github}},
          R"(  attncost check --init
  attncost check
  attncost check --model llama3.1-8b --tokens 32K --gpu l40s
  attncost check --record --output base.json
  attncost check --baseline base.json --max-increase 10% --format markdown)",
          run_check};
}

}  // namespace attncost
