#include "attncost/cli/scenarios.hpp"

namespace attncost {
namespace {

void recommend_for_scenario(Report& report, Settings& settings, Sources& sources) {
  if (settings.flag("train"))
    settings.fail("train",
                  "strategies are compared for inference; `attncost estimate` sizes training");
  const auto traffic = read_mean_traffic(report, settings, sources, {.advises = true});
  report.recommendation =
      recommend(read_question(report, settings, sources, traffic.get()), report.notes);
}

}  // namespace

Command recommend_command() {
  using enum Group;
  return {
      "recommend",
      "Standard attention, Flash, chunking or RAG; API or self-hosted",
      "FILE",
      {file, model, what_if, size, precision, engine, hardware, price, workload, advice, budget},
      {{"text", Format::text}, {"json", Format::json}},
      R"(  attncost recommend --api claude-sonnet-4-6 --tokens 47k --max-tokens 100k \
    --output-tokens 500 --passes 3 --requests-per-month 100k --task whole
  attncost recommend --model llama3.1-8b --gpu h100 --tokens 2m --task lookup)",
      [](Invocation& invocation) {
        return std::optional(run_one_or_each(invocation, recommend_for_scenario));
      },
      [](const Settings& scenario) { return !scenario.has("train"); }};
}

}  // namespace attncost
