#include "attncost/decide/measure.hpp"

#include <algorithm>

#include "attncost/core/memory.hpp"
#include "attncost/core/rental.hpp"
#include "attncost/decide/host.hpp"

namespace attncost {
namespace {

Usage call_at_longest(const Deployment& deployment) {
  Workload request = deployment.request;
  request.prompt = deployment.longest;
  request.output = deployment.longest_output;
  return longest_call(request);
}

void measure_run(const Scenario& run, Measurement& result) {
  const MemoryUse memory = estimate_memory(run, Detail::totals);
  result.figures[Figure::memory] = memory.total();
  result.capacity = memory.capacity;
  result.memory_confidence = memory.peak_confidence();
  if (run.model->context)
    result.windows.push_back({run.model->name, {run.length(), run.model->context->tokens}});
  if (const std::optional<Latency> latency = run.gpu ? estimate_latency(run) : std::nullopt) {
    if (latency->first_token) result.figures[Figure::ttft] = latency->first_token->seconds();
    result.figures[Figure::tpot] = latency->per_token.seconds();
    result.latency_confidence = latency->confidence;
  }
}

void measure_apis(const Deployment& deployment, Measurement& result) {
  const Usage call = call_at_longest(deployment);
  Money dearest;
  if (deployment.logged) {
    dearest = deployment.logged->per_request;
    // --max-tokens allows calls that the log does not show, on each of its models. Beside the
    // user's own model, each API takes the whole log, and so the same longest call.
    Usage stated = call;
    if (deployment.longest == deployment.longest_logged && !deployment.self_hosted)
      stated.input = deployment.longest_stated;
    for (const auto& [price, logged] : deployment.logged->apis) {
      const bool embeds_chunks =
          !price.tiers.front().rates.output && deployment.logged->apis.size() > 1;
      const auto allowed =
          stated.input == Tokens() || embeds_chunks ? std::nullopt : tightest_limit(price, stated);
      if (logged)
        result.windows.push_back(
            {price.name, allowed && allowed->share() > logged->share() ? *allowed : *logged});
    }
  } else {
    for (const Price& price : deployment.apis) {
      dearest = std::max(dearest, quote(price, deployment.request).per_request.total());
      if (const auto limit = tightest_limit(price, call))
        result.windows.push_back({price.name, *limit});
    }
  }
  result.figures[Figure::per_request] = dearest;
  if (const auto& volume = deployment.request.volume)
    result.figures[Figure::monthly] = volume->monthly_cost(dearest);
}

// With no volume, a month costs the GPUs that were named.
void measure_rent(const Deployment& deployment, Measurement& result) {
  const Scenario& scenario = *deployment.self_hosted;
  const std::optional<Volume>& volume = deployment.request.volume;
  if (!volume) result.figures[Figure::monthly] = monthly_rent(scenario);
  if (!result.figures[Figure::ttft] || (!volume && !deployment.budgets.per_request)) return;
  const Effort effort =
      OwnHost(scenario, deployment.budgets, deployment.keeps_batch).effort(deployment.request);
  const Rental rental = rental_for(scenario, *effort.gpu_seconds / deployment.utilization, volume);
  result.figures[Figure::per_request] = rental.per_request;
  if (effort.batch != scenario.batch) result.billed_batch = effort.batch;
  if (volume) result.figures[Figure::monthly] = rental.monthly;
}

}  // namespace

Scenario longest_run(const Deployment& deployment) {
  return running(*deployment.self_hosted, call_at_longest(deployment));
}

Measurement measure(const Deployment& deployment) {
  Measurement result;
  if (deployment.self_hosted) measure_run(longest_run(deployment), result);
  if (deployment.pays_an_api())
    measure_apis(deployment, result);
  else
    measure_rent(deployment, result);
  return result;
}

}  // namespace attncost
