#include "attncost/load/workload.hpp"

#include "attncost/core/error.hpp"
#include "attncost/load/price/price_file.hpp"
#include "attncost/load/quantity.hpp"

namespace attncost {
namespace {

constexpr Count kMostRequests = 1'000'000'000'000;
constexpr Count kMostTurns = 10'000;

// A negotiated rate moves the cache's rates and the higher tiers with it.
void renegotiate(Price& price, std::optional<Money> input, std::optional<Money> output) {
  const Rates listed = price.tiers.front().rates;
  const auto moved = [](Money rate, Money from, Money to) {
    return from == Money() ? to : Money(checked_product(rate.value(), to.value()) / from.value());
  };
  for (Tier& tier : price.tiers) {
    Rates& rates = tier.rates;
    if (output)
      rates.output = rates.output && listed.output
                         ? moved(*rates.output, *listed.output, per_token(*output))
                         : per_token(*output);
    if (!input) continue;
    rates.input = moved(rates.input, listed.input, per_token(*input));
    for (std::optional<Money>* rate :
         {&rates.cache_read, &rates.cache_write, &rates.cache_write_hour}) {
      if (*rate) *rate = moved(**rate, listed.input, per_token(*input));
    }
  }
  if (price.batch) price.batch->cache_read.reset();
  price.date = "undated";
  price.source = kOwnRates;
  price.note.clear();
}

}  // namespace

bool describes_api(const Settings& settings) {
  return settings.has("api") || settings.has("input-price") || settings.has("output-price");
}

std::vector<Price> load_prices(Settings& settings, const PriceBook& book) {
  std::vector<Price> prices;
  for (const std::string& name : settings.list("api")) {
    try {
      prices.push_back(book.find(name));
    } catch (const InputError& error) {
      settings.fail("api", error.what());
    }
  }
  const std::optional<Money> input = settings.money("input-price");
  const std::optional<Money> output = settings.money("output-price");
  if (!input && !output) return prices;
  if (prices.size() > 1)
    settings.fail(input ? "input-price" : "output-price",
                  "applies to one --api, and several were given");
  if (prices.empty() && !input)
    refuse("--input-price is missing; give it in dollars a million tokens");
  if (prices.empty()) prices.push_back({.name = "your API", .tiers = {Tier()}});
  renegotiate(prices.front(), input, output);
  return prices;
}

std::optional<Volume> load_volume(Settings& settings) {
  const std::optional<Count> monthly = settings.count("requests-per-month", {1, kMostRequests});
  const std::optional<Count> daily = settings.count("requests-per-day", {1, kMostRequests});
  if (monthly && daily)
    settings.fail("requests-per-day", "--requests-per-month is given too; keep one of them");
  if (daily) return Volume::daily(*daily);
  return monthly ? std::optional(Volume::monthly(*monthly)) : std::nullopt;
}

std::optional<std::chrono::seconds> load_cache_lifetime(Settings& settings) {
  const std::optional<double> seconds = settings.duration("cache-ttl");
  return seconds ? std::optional(std::chrono::seconds(static_cast<Count>(*seconds))) : std::nullopt;
}

Workload load_call_lengths(Settings& settings) {
  Workload workload;
  workload.prompt = settings.required_tokens();
  workload.output = Tokens(settings.count("output-tokens", {0, kMaxTokens}, 0));
  workload.reasoning = settings.tokens("reasoning-tokens", 0).value_or(Tokens());
  workload.prefix = settings.tokens("prefix-tokens", 0).value_or(Tokens());
  workload.turns = settings.count("turns", {1, kMostTurns}).value_or(1);
  return workload;
}

Workload load_request(Settings& settings) {
  Workload workload = load_call_lengths(settings);
  workload.passes = settings.count("passes", {1, kMostTurns}).value_or(1);
  workload.volume = load_volume(settings);
  return workload;
}

Workload load_workload(Settings& settings) {
  Workload workload = load_request(settings);
  if (workload.passes > 1 && workload.turns > 1)
    settings.fail("turns", "--passes is given too; a request has one or the other");
  workload.batch = settings.flag("batch-api");
  workload.caches = settings.flag("cache");
  const CountRange within_input{0, (workload.prefix + workload.prompt).value()};
  if (!workload.caches) {
    workload.cache_read = Tokens(settings.count("cache-read-tokens", within_input).value_or(0));
    workload.cache_write = Tokens(
        settings.count("cache-write-tokens", {0, within_input.most - workload.cache_read.value()})
            .value_or(0));
  }
  if (workload.caches || workload.cache_write > Tokens())
    workload.cache_lifetime = load_cache_lifetime(settings);
  return workload;
}

}  // namespace attncost
