#include <array>
#include <cmath>

#include "attncost/load/choice.hpp"
#include "attncost/load/price/price_file.hpp"
#include "attncost/load/quantity.hpp"

namespace attncost {
namespace {

constexpr std::array<Choice<CachedInBatch>, 4> kCachedInBatch{
    {{"stacks", CachedInBatch::stacks},
     {"standard rate", CachedInBatch::standard_rate},
     {"input rate", CachedInBatch::input_rate},
     {"not offered", CachedInBatch::not_offered}}};

std::optional<Money> own_rate(const Json& object, std::string_view key) {
  const std::optional<Json> value = object.find(key);
  return value ? std::optional(per_token(read_money(*value))) : std::nullopt;
}

std::optional<Tokens> own_tokens(const Json& object, std::string_view key) {
  const std::optional<Json> value = object.find(key);
  return value ? std::optional(Tokens(value->count(1, kMaxTokens))) : std::nullopt;
}

Rates own_rates(const Json& object) {
  return {per_token(read_money(object.at("input"))), own_rate(object, "output"),
          own_rate(object, "cache_read"), own_rate(object, "cache_write"),
          own_rate(object, "cache_write_1h")};
}

BatchTerms own_batch(const Json& batch) {
  batch.allow_only({"discount", "cached", "cache_read"});
  const Json discount = batch.at("discount");
  if (discount.positive() >= 1) discount.fail("must be a share below 1, like 0.5");
  const auto cached = find_choice(kCachedInBatch, batch.text_or("cached", "not offered"));
  if (!cached)
    batch.at("cached").fail(R"(must be "stacks", "standard rate", "input rate" or "not offered")");
  return {std::llround((1 - discount.number()) * 1e6), *cached, own_rate(batch, "cache_read")};
}

std::optional<std::chrono::seconds> own_minutes(const Json& object, std::string_view key) {
  const std::optional<Json> value = object.find(key);
  if (!value) return std::nullopt;
  return std::chrono::minutes(value->count(1, kMaxBatch));
}

CacheTerms own_cache(const Json& cache) {
  cache.allow_only({"minimum", "minutes", "extended_minutes", "storage_per_hour"});
  return {own_tokens(cache, "minimum").value_or(Tokens()), own_minutes(cache, "minutes"),
          own_rate(cache, "storage_per_hour"), own_minutes(cache, "extended_minutes")};
}

}  // namespace

Price read_own_price(const Json& file, const Json& entry, std::string name) {
  entry.allow_only({"input", "output", "cache_read", "cache_write", "cache_write_1h", "tiers",
                    "batch", "cache", "window", "max_input", "max_output", "date", "source",
                    "note"});
  Price price{.name = std::move(name),
              .date = entry.text_or("date", file.text_or("date", "undated")),
              .source = entry.text_or("source", file.text_or("source", "your price file")),
              .note = entry.text_or("note", ""),
              .tiers = {{Tokens(), own_rates(entry)}},
              .window = own_tokens(entry, "window"),
              .max_input = own_tokens(entry, "max_input"),
              .max_output = own_tokens(entry, "max_output")};
  for (const Json& tier : entry.find("tiers") ? entry.at("tiers").items() : std::vector<Json>()) {
    tier.allow_only({"from", "input", "output", "cache_read", "cache_write", "cache_write_1h"});
    price.tiers.push_back(
        {Tokens(tier.at("from").count(price.tiers.back().from.value() + 1, kMaxTokens)),
         own_rates(tier)});
  }
  if (const std::optional<Json> batch = entry.find("batch")) price.batch = own_batch(*batch);
  if (const std::optional<Json> cache = entry.find("cache")) price.cache = own_cache(*cache);
  return price;
}

}  // namespace attncost
