#include "attncost/core/price.hpp"

#include <algorithm>

#include "attncost/core/error.hpp"

namespace attncost {
namespace {

Money share_of(Money money, Count times, Count per) {
  return per == 1 ? money * times : Money((money * times).value() / per);
}

Rates batch_rates(const Price& price, const Tier& tier) {
  if (!price.batch) refuse("{} has no batch price; leave out --batch-api", price.name);
  const BatchTerms& batch = *price.batch;
  const auto discounted = [&](std::optional<Money> rate) {
    return rate ? std::optional(share_of(*rate, batch.millionths_paid, 1'000'000)) : std::nullopt;
  };
  const Rates& usual = tier.rates;
  Rates rates{*discounted(usual.input), discounted(usual.output), discounted(usual.cache_read),
              discounted(usual.cache_write), discounted(usual.cache_write_hour)};
  if (batch.cached == CachedInBatch::standard_rate) rates.cache_read = usual.cache_read;
  if (batch.cached == CachedInBatch::input_rate) rates.cache_read = rates.input;
  if (batch.cache_read && tier.from == Tokens()) rates.cache_read = batch.cache_read;
  return rates;
}

}  // namespace

const Tier& Price::tier_for(Tokens input) const {
  return *std::prev(std::ranges::upper_bound(tiers, input, {}, &Tier::from));
}

bool Price::offers_cache(bool in_batch) const {
  return tiers.front().rates.cache_read &&
         !(in_batch && batch && batch->cached == CachedInBatch::not_offered);
}

std::string Price::lack_of_cache() const {
  const bool only_in_batch = offers_cache(false);
  return fmt::format(
      "{} has no price for cached tokens{}; {}", name, only_in_batch ? " in a batch" : "",
      file.empty() ? "give one with --prices"
                   : fmt::format("add {} to its entry in {}",
                                 only_in_batch ? "the batch's terms" : "the cache's rates", file));
}

void Usage::add(const Usage& other) {
  input += other.input;
  cache_read += other.cache_read;
  cache_write += other.cache_write;
  cache_write_hour += other.cache_write_hour;
  output += other.output;
}

std::optional<CallLimit> tightest_limit(const Price& price, const Usage& usage) {
  std::optional<CallLimit> tightest;
  const auto consider = [&](Tokens used, const std::optional<Tokens>& limit, const char* name) {
    if (limit && (!tightest || CallLimit{used, *limit}.share() > tightest->share()))
      tightest = {used, *limit, name};
  };
  consider(usage.input + usage.output, price.window, "window");
  consider(usage.input, price.max_input, "input limit");
  consider(usage.output, price.max_output, "output limit");
  return tightest;
}

bool exceeds_window(const Price& price, const Usage& usage) {
  const std::optional<CallLimit> limit = tightest_limit(price, usage);
  return limit && limit->is_passed();
}

void Bill::add(const Bill& other, Count times, Count per) {
  for (std::size_t at = 0; at < lines.size(); ++at) {
    lines[at].tokens +=
        other.lines[at].tokens * static_cast<double>(times) / static_cast<double>(per);
    lines[at].cost +=
        times == per ? other.lines[at].cost : share_of(other.lines[at].cost, times, per);
  }
}

Money Bill::total() const {
  Money sum;
  for (const Line& line : lines) sum += line.cost;
  return sum;
}

Bill bill_for(const Price& price, const Usage& usage) {
  const Tokens cached = usage.cached();
  if (cached > usage.input) {
    refuse("{} cached tokens are more than the {} input tokens that they are part of",
           cached.value(), usage.input.value());
  }
  const Tier& tier = price.tier_for(usage.input);
  const Rates rates = usage.batch ? batch_rates(price, tier) : tier.rates;
  if (cached > Tokens() && !price.offers_cache(usage.batch))
    refuse("{}, or leave out the caching", price.lack_of_cache());

  Bill bill;
  const auto charge = [&](Charge what, Tokens tokens, const std::optional<Money>& rate,
                          std::string_view name) {
    if (tokens == Tokens()) return;
    if (!rate) refuse("{} has no price for {}", price.name, name);
    bill[what].tokens += tokens.as_double();
    bill[what].cost += *rate * tokens.value();
  };
  charge(Charge::input, usage.input - cached, rates.input, "input");
  charge(Charge::cache_read, usage.cache_read, rates.cache_read, "cached tokens at this length");
  charge(Charge::cache_write, usage.cache_write, rates.cache_write.value_or(rates.input),
         "cache writes");
  charge(Charge::cache_write, usage.cache_write_hour, rates.cache_write_hour,
         "one-hour cache writes");
  charge(Charge::output, usage.output, rates.output, "output tokens; give --output-price");
  return bill;
}

Usage as_offered(const Price& price, Usage usage) {
  if (!price.offers_cache(usage.batch)) return usage.uncached();
  if (!price.has_hour_rate()) {
    usage.cache_write += usage.cache_write_hour;
    usage.cache_write_hour = Tokens();
  }
  return usage;
}

}  // namespace attncost
