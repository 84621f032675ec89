#include "attncost/decide/host.hpp"

#include <fmt/format.h>

#include "attncost/core/search.hpp"
#include "attncost/core/wording.hpp"
#include "attncost/decide/limits.hpp"

namespace attncost {
namespace {

// The largest that the latency model was calibrated on.
constexpr Count kLargestUsualBatch = 64;

std::optional<Obstacle> past(const std::optional<CallLimit>& call) {
  if (!call || !call->is_passed()) return std::nullopt;
  return Obstacle{fmt::format("{} tokens pass its {} of {}", readable(call->used), call->name,
                              readable(call->limit)),
                  call->share()};
}

}  // namespace

void Effort::add(const Effort& other, Count times, Count per) {
  const double share = static_cast<double>(times) / static_cast<double>(per);
  if (other.bill) bill = bill.value_or(Money()) + Money((*other.bill * times).value() / per);
  if (other.gpu_seconds) gpu_seconds = gpu_seconds.value_or(0) + *other.gpu_seconds * share;
  if (other.seconds) seconds = seconds.value_or(0) + *other.seconds * share;
  caches |= other.caches;
  batch_api |= other.batch_api;
  if (batch == 0) batch = other.batch;
}

std::optional<Obstacle> ApiHost::obstacle(const Usage& call) {
  const std::optional<Obstacle> of_call = past(tightest_limit(price_, call));
  return of_call ? of_call : past(tightest_limit(price_, {.output = question_.most_output}));
}

Effort ApiHost::effort(const Workload& call) {
  Effort best;
  Workload tried = call;
  if (call.cache_lifetime && !offers_lifetime(price_, *call.cache_lifetime))
    tried.cache_lifetime.reset();
  const Usage logged{.cache_read = call.cache_read,
                     .cache_write = call.cache_write,
                     .cache_write_hour = call.cache_write_hour};
  for (const bool batch : {false, true}) {
    for (const bool caches : {false, true}) {
      if (batch && !(question_.allows_batch && price_.batch)) continue;
      const bool can_cache = question_.allows_cache && price_.offers_cache(batch);
      if (caches && !can_cache) continue;
      const Usage kept = can_cache && !caches ? as_offered(price_, logged) : Usage{};
      tried.cache_read = kept.cache_read;
      tried.cache_write = kept.cache_write;
      tried.cache_write_hour = kept.cache_write_hour;
      tried.batch = batch;
      tried.caches = caches;
      const Bill bill = quote(price_, tried).per_request;
      if (!best.bill || bill.total() < *best.bill)
        best = {.bill = bill.total(),
                .caches = bill[Charge::cache_read].tokens > 0,
                .batch_api = batch};
    }
  }
  return best;
}

Scenario running(Scenario scenario, const Usage& call) {
  scenario.prompt = std::max(call.input, Tokens(1));
  scenario.output = call.output;
  return scenario;
}

std::optional<Obstacle> OwnHost::obstacle(const Usage& call) {
  const Scenario run = running(scenario_, call);
  return run.is_hypothetical() ? past(CallLimit{run.length(), run.model->context->tokens})
                               : lack_of_memory(run);
}

std::optional<Obstacle> OwnHost::lack_of_memory(const Scenario& run) const {
  const MemoryUse memory = estimate_memory(run, Detail::totals);
  const Bytes total = memory.total();
  const Bytes limit = std::min(*memory.capacity, budgets_.memory.value_or(*memory.capacity));
  if (total <= limit) return std::nullopt;
  return Obstacle{fmt::format("needs more than the {}'s {}",
                              limit < *memory.capacity ? "budget" : "GPU", readable(limit)),
                  total.as_double() / limit.as_double()};
}

std::optional<Obstacle> OwnHost::lateness(const Plan& pass) const {
  if (!budgets_.ttft_seconds && !budgets_.tpot_seconds) return std::nullopt;
  double reading = 0;
  double each_token = 0;
  for (const auto& [call, thousandths] : pass.calls) {
    const std::optional<Latency> latency = estimate_latency(running(scenario_, longest_call(call)));
    if (!latency || !latency->first_token) return Obstacle{"its latency is not known", 1};
    reading += latency->first_token->seconds() * static_cast<double>(ceil_div(thousandths, 1000));
    each_token = std::max(each_token, latency->per_token.seconds());
  }
  return slowness(reading + pass.written_first.as_double() * each_token, each_token);
}

bool OwnHost::meets_budgets(const Scenario& run) const {
  const Latency latency = *estimate_latency(run);
  return !lack_of_memory(run) &&
         !slowness(latency.first_token->seconds(), latency.per_token.seconds());
}

std::optional<Obstacle> OwnHost::slowness(double first_token, double each_token) const {
  for (const auto& [what, seconds, budget] :
       {std::tuple{"the first token", first_token, budgets_.ttft_seconds},
        {"a token", each_token, budgets_.tpot_seconds}}) {
    if (budget && seconds > *budget)
      return Obstacle{fmt::format("{} takes {}, over the budget", what, readable_seconds(seconds)),
                      seconds / *budget};
  }
  return std::nullopt;
}

Effort OwnHost::effort(const Workload& call) {
  const Usage usage = longest_call(call);  // every turn is charged as the last
  const auto [entry, is_new] = known_.try_emplace({usage.input, usage.output});
  Effort& one = entry->second;
  Scenario run = running(scenario_, usage);
  if (const std::optional<Latency> alone = is_new ? estimate_latency(run) : std::nullopt;
      alone && alone->first_token) {
    if (!keeps_batch_) run.batch = std::max<Count>(largest_batch(run, kLargestUsualBatch), 1);
    if (!keeps_batch_ && (budgets_.memory || budgets_.tpot_seconds || budgets_.ttft_seconds)) {
      Scenario tried = run;
      run.batch = std::max<Count>(1, largest_where(run.batch, [&](Count batch) {
                                    tried.batch = batch;
                                    return meets_budgets(tried);
                                  }));
    }
    const Latency loaded = *estimate_latency(run);
    one = {.gpu_seconds = 1 / loaded.requests_per_second,
           .seconds = loaded.request_seconds,
           .batch = run.batch};
  }
  Effort all;
  all.add(one, call.passes * call.turns, 1);
  return all;
}

}  // namespace attncost
