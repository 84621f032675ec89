#include "attncost/load/deployment.hpp"

#include "attncost/core/error.hpp"
#include "attncost/core/wording.hpp"
#include "attncost/load/budgets.hpp"
#include "attncost/load/workload.hpp"

namespace attncost {

void read_longest_and_budgets(Settings& settings, const Traffic* traffic, Deployment& deployment) {
  const Workload& request = deployment.request;
  const std::optional<Tokens> stated = settings.tokens("max-tokens", 1);
  if (stated && *stated < request.prompt)
    settings.fail("max-tokens", fmt::format("is less than the average input, {}; raise it",
                                            readable(request.prompt)));
  deployment.longest_stated = stated.value_or(Tokens());
  if (traffic != nullptr) deployment.longest_logged = traffic->inputs.longest();
  deployment.longest =
      std::max({request.prompt, deployment.longest_stated, deployment.longest_logged});
  // With the longest input, it makes up the log's longest request.
  const bool is_the_logs = traffic != nullptr && request.output == traffic->outputs.mean();
  deployment.longest_output =
      is_the_logs ? traffic->totals.longest() - traffic->inputs.longest() : request.output;
  deployment.most_output = is_the_logs ? traffic->outputs.longest() : request.output;
  deployment.keeps_batch = settings.has("batch");
  deployment.budgets = load_budgets(settings, deployment.self_hosted.has_value());
}

bool states_output(const Settings& settings) {
  const GivenSetting* output = settings.given("output-tokens");
  return output != nullptr && output->origin != Origin::derived;
}

double load_utilization(Settings& settings) {
  constexpr double kUsualUtilization = 0.6;
  return settings.share_or("utilization", 0.01, kUsualUtilization);
}

Deployment load_deployment(Settings& settings, const PriceBook& book,
                           std::optional<Scenario> self_hosted, const Traffic* traffic,
                           std::optional<LoggedBill> logged) {
  Deployment deployment{.self_hosted = std::move(self_hosted), .logged = std::move(logged)};
  const bool trains = deployment.self_hosted && deployment.self_hosted->training;
  if (!trains) deployment.apis = load_prices(settings, book);
  if (!deployment.self_hosted && !deployment.pays_an_api())
    refuse("name an API with --api, a model with --model, or a log with --trace");

  Workload& request = deployment.request;
  if (trains) {
    request.prompt = deployment.self_hosted->prompt;
  } else if (deployment.logged) {
    request = {.prompt = settings.required_tokens(),
               .output = traffic->outputs.mean(),
               .volume = load_volume(settings)};
  } else {
    request = deployment.apis.empty() ? load_request(settings) : load_workload(settings);
  }
  read_longest_and_budgets(settings, traffic, deployment);
  if (trains) deployment.longest_output = Tokens();
  if (deployment.logged && deployment.self_hosted && states_output(settings)) {
    const Tokens stated = deployment.self_hosted->output;
    deployment.longest_output = std::max(deployment.longest_output, stated);
    deployment.most_output = std::max(deployment.most_output, stated);
  }
  if (!deployment.pays_an_api() && (request.volume || deployment.budgets.per_request))
    deployment.utilization = load_utilization(settings);
  return deployment;
}

}  // namespace attncost
