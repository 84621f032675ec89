#include "attncost/cli/scenarios.hpp"
#include "attncost/load/workload.hpp"

namespace attncost {
namespace {

// A prefix, a history and reasoning all take room in the cache.
void lengthen_to_the_last_call(Scenario& scenario, Settings& settings) {
  const Usage call = longest_call(load_call_lengths(settings));
  scenario.prompt = call.input;
  scenario.output = call.output;
}

void estimate_scenario(Report& report, Settings& settings, Sources& sources) {
  const auto traffic = read_traffic(report, settings, sources);
  Scenario scenario = add_scenario(report, settings, sources);
  if (!traffic && !scenario.training) lengthen_to_the_last_call(scenario, settings);
  if (!traffic && settings.has("max-tokens") && scenario.cache.layout != CacheLayout::reserved) {
    report.notes.assume(
        "This is the average input. `attncost check` sizes the longest, max-tokens.");
  }
  add_estimate(report, scenario);
  if (traffic)
    report.trace_cache =
        cache_for_traffic(scenario, *traffic, settings.tokens("max-tokens", 1), report.notes);
  if (describes_api(settings) && !scenario.training) add_cost(report, settings, sources);
}

}  // namespace

Command estimate_command() {
  using enum Group;
  return {"estimate",
          "Memory, fit, limits and latency of a model at a length",
          "FILE",
          {file, model, what_if, size, precision, engine, training, hardware, price, workload},
          {{"text", Format::text}, {"json", Format::json}},
          R"(  attncost estimate --model opt13b --tokens 128000
  attncost estimate --model ./config.json --tokens 32K --batch 8 --gpu h100
  attncost estimate --model llama3.1-70b --tokens 32K --engine vllm --gpu 4xh100
  attncost estimate --model llama3.1-8b --tokens 16K --train --lora-rank 16
  attncost estimate --layers 24 --hidden 2048 --heads 16 --tokens 8k --explain)",
          [](Invocation& invocation) {
            return std::optional(run_one_or_each(invocation, estimate_scenario));
          },
          describes_model};
}

}  // namespace attncost
