#include "attncost/cli/steps.hpp"

#include "attncost/core/error.hpp"
#include "attncost/load/deployment.hpp"
#include "attncost/load/engine.hpp"
#include "attncost/load/question.hpp"
#include "attncost/load/workload.hpp"

namespace attncost {
namespace {

void give_default(Settings& settings, const std::string& name, const std::string& value) {
  if (!settings.has(name)) settings.give({name, {value}, "--" + name, Origin::derived, {}, true});
}

std::shared_ptr<const Traffic> read_log(Report& report, Settings& settings, Sources& sources,
                                        LogUse use) {
  // Before the log, so that a slip in it costs no wait.
  const std::optional<Volume> volume = use.bills ? load_volume(settings) : std::nullopt;
  const ReadLog& log = sources.log(settings, use);
  report.notes.include(log.notes);
  if (log.cost) report.trace_cost = at_volume(*log.cost, volume);
  return log.traffic;
}

void require_lengths(const Settings& settings, const Traffic& traffic) {
  if (traffic.has_sums)
    settings.fail("trace",
                  "its rows sum up requests (num_model_requests), but this needs each one's "
                  "length; give a row for each");
}

}  // namespace

std::shared_ptr<const Traffic> read_traffic(Report& report, Settings& settings, Sources& sources) {
  if (!settings.has("trace")) return nullptr;
  auto traffic = read_log(report, settings, sources, {.bills = describes_api(settings)});
  require_lengths(settings, *traffic);
  give_default(settings, "tokens", std::to_string(traffic->totals.longest().value()));
  return traffic;
}

std::shared_ptr<const Traffic> read_mean_traffic(Report& report, Settings& settings,
                                                 Sources& sources, LogUse use) {
  if (!settings.has("trace")) return nullptr;
  const bool bills = use.bills && (describes_api(settings) || !describes_model(settings));
  auto traffic = read_log(report, settings, sources, {.bills = bills, .advises = use.advises});
  if (!use.bills || describes_model(settings)) require_lengths(settings, *traffic);
  give_default(settings, "tokens",
               std::to_string(std::max<Count>(traffic->inputs.mean().value(), 1)));
  give_default(settings, "output-tokens", std::to_string(traffic->outputs.mean().value()));
  return traffic;
}

Scenario add_scenario(Report& report, Settings& settings, Sources& sources) {
  LoadedScenario loaded = sources.scenarios.load(settings);
  report.model_inputs = std::move(loaded.model_inputs);
  report.notes.include(loaded.notes);
  return std::move(loaded.scenario);
}

Question read_question(Report& report, Settings& settings, Sources& sources,
                       const Traffic* traffic) {
  std::optional<Scenario> self_hosted;
  if (describes_model(settings)) {
    if (!settings.has("gpu")) report.notes.assume("The GPU is an H100 (--gpu).");
    give_default(settings, "gpu", "h100");
    self_hosted = add_scenario(report, settings, sources);
  }
  Question question =
      load_question(settings, sources.price_book(settings), std::move(self_hosted), traffic);
  for (const Price& api : question.apis) {
    if (const auto& lifetime = question.request.cache_lifetime;
        lifetime && !offers_lifetime(api, *lifetime))
      report.notes.warn(fmt::format(
          "{} has no price for that --cache-ttl, so it keeps its usual one.", api.name));
  }
  return question;
}

Deployment read_deployment(Report& report, Settings& settings, Sources& sources,
                           const Traffic* traffic) {
  std::optional<Scenario> self_hosted;
  if (describes_model(settings)) self_hosted = add_scenario(report, settings, sources);
  for (const char* name : {"passes", "turns", "prefix-tokens", "reasoning-tokens"}) {
    if (report.trace_cost && settings.has(name))
      report.notes.warn(fmt::format(
          "The log says how each call was made, so its bill and windows leave out {}.", name));
  }
  if (report.trace_cost && self_hosted && states_output(settings))
    report.notes.warn(
        "The log says how long each output was, so its bill leaves out output-tokens.");
  return load_deployment(
      settings, sources.price_book(settings), std::move(self_hosted), traffic,
      report.trace_cost ? std::optional(logged_bill(*report.trace_cost)) : std::nullopt);
}

void add_estimate(Report& report, const Scenario& scenario) {
  report.estimate =
      estimate(scenario, {scenario.gpu ? std::vector<Gpu>() : common_gpus(), common_engines()},
               report.notes);
}

void add_cost(Report& report, Settings& settings, Sources& sources) {
  if (report.trace_cost) return;
  if (settings.has("trace")) {
    read_log(report, settings, sources, {.bills = true});
    return;
  }
  const std::vector<Price> prices = load_prices(settings, sources.price_book(settings));
  if (prices.empty())
    refuse(
        "name an API with --api (see `attncost list prices`), or give --input-price and "
        "--output-price");
  report.cost = cost_of(prices, load_workload(settings), report.notes);
}

}  // namespace attncost
