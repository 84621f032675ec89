#include "attncost/core/workload.hpp"

#include <cmath>

#include "attncost/core/error.hpp"

namespace attncost {
namespace {

using std::chrono::seconds;

// The shortest that any provider publishes.
constexpr seconds kAssumedLifetime = std::chrono::minutes(5);
constexpr seconds kHour = std::chrono::hours(1);
// A hit rate is kept in thousandths, so that the bill stays an exact decimal.
constexpr Count kThousand = 1000;

struct Lifetime {
  seconds length;
  bool at_hour_rate = false;
  bool pays_storage = false;  // and is then not renewed by a hit
};

std::optional<Lifetime> offered_lifetime(const Price& price, seconds wanted) {
  if (wanted == price.cache.lifetime || wanted == price.cache.extended_lifetime)
    return Lifetime{wanted};
  if (price.cache.storage_per_hour) return Lifetime{wanted, false, true};
  if (price.has_hour_rate() && wanted == kHour) return Lifetime{kHour, true};
  return std::nullopt;
}

Lifetime lifetime_of(const Price& price, const Workload& workload) {
  if (!workload.cache_lifetime) return {price.cache.lifetime.value_or(kAssumedLifetime)};
  if (const auto offered = offered_lifetime(price, *workload.cache_lifetime)) return *offered;
  const seconds other =
      price.has_hour_rate() ? kHour : price.cache.extended_lifetime.value_or(seconds());
  refuse("--cache-ttl: {} has no price for that lifetime; {}leave it out", price.name,
         other == seconds()
             ? ""
             : fmt::format("use {:g}h, or ", std::chrono::duration<double>(other) / kHour));
}

// Requests are taken to arrive at random, at a steady average rate.
Count prefix_hits_in_a_thousand(const Workload& workload, const Lifetime& lifetime) {
  const double arrivals =
      workload.volume ? workload.volume->a_second() * static_cast<double>(lifetime.length.count())
                      : 0;
  const double rate = lifetime.pays_storage ? arrivals / (1 + arrivals) : 1 - std::exp(-arrivals);
  return std::lround(rate * kThousand);
}

// `known` leading tokens of the first call are in the cache already.
Bill bill_of_request(const Price& price, const Workload& workload, const Lifetime& lifetime,
                     Tokens known) {
  const bool repeats = workload.passes > 1 || workload.turns > 1;
  const auto cacheable = [&](Tokens tokens) {
    return workload.caches && tokens >= price.cache.minimum ? tokens : Tokens();
  };
  Bill bill;
  Usage call{.input = workload.prefix + workload.prompt,
             .output = workload.output + workload.reasoning,
             .batch = workload.batch};
  const auto add_calls = [&](Count times) {
    const Tokens kept = cacheable(repeats ? call.input : workload.prefix);
    call.cache_read = known + workload.cache_read;
    call.cache_write = Tokens();
    call.cache_write_hour = workload.cache_write_hour;
    (lifetime.at_hour_rate ? call.cache_write_hour : call.cache_write) +=
        kept - known + workload.cache_write;
    bill.add(bill_for(price, call), times);
    known = kept;
  };
  add_calls(1);
  if (workload.passes > 1) add_calls(workload.passes - 1);
  for (Count turn = 1; turn < workload.turns; ++turn) {
    call.input += workload.output + workload.prompt;
    add_calls(1);
  }
  if (lifetime.pays_storage) {
    const double stored = bill[Charge::cache_write].tokens;
    const Money token_seconds =
        *price.cache.storage_per_hour * std::llround(stored) * lifetime.length.count();
    bill[Charge::cache_storage] = {stored, Money(token_seconds.value() / kHour.count())};
  }
  return bill;
}

}  // namespace

bool offers_lifetime(const Price& price, seconds lifetime) {
  return offered_lifetime(price, lifetime).has_value();
}

Usage longest_call(const Workload& workload) {
  return {.input = workload.prefix + workload.prompt +
                   (workload.prompt + workload.output) * (workload.turns - 1),
          .output = workload.output + workload.reasoning};
}

Quote quote(const Price& price, const Workload& workload) {
  if (workload.caches && !price.offers_cache(workload.batch))
    refuse("--cache: {}, or leave it out", price.lack_of_cache());
  const Lifetime lifetime = lifetime_of(price, workload);
  Quote result{.longest_call = longest_call(workload)};
  Count hits = 0;
  if (workload.caches && workload.prefix > Tokens() && workload.prefix >= price.cache.minimum) {
    hits = prefix_hits_in_a_thousand(workload, lifetime);
    result.prefix_hit_rate = static_cast<double>(hits) / kThousand;
    result.per_request.add(bill_of_request(price, workload, lifetime, workload.prefix), hits,
                           kThousand);
  }
  result.per_request.add(bill_of_request(price, workload, lifetime, Tokens()), kThousand - hits,
                         kThousand);
  if (workload.volume) {
    result.monthly = workload.volume->monthly_cost(result.per_request.total());
    result.yearly = result.per_request.total() * workload.volume->requests_a_year;
  }
  return result;
}

}  // namespace attncost
