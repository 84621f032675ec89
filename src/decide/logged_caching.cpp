#include "attncost/decide/logged_caching.hpp"

#include "attncost/core/error.hpp"

namespace attncost {

Usage CacheMinimum::applied(const Price& price, const LoggedCall& call) {
  const Tokens cached = call.usage.cached();
  if (cached == Tokens() || cached >= price.cache.minimum * call.requests) return call.usage;
  // A provider's own counts outrank our record of its minimum.
  was_waived_ |= call.model.empty();
  return call.model.empty() || is_priced_as(call.model, price) ? call.usage : call.usage.uncached();
}

bool CacheMinimum::is_priced_as(std::string_view model, const Price& price) {
  auto known = price_names_.find(model);
  if (known == price_names_.end()) {
    if (price_names_.size() == kMostLoggedModels) return false;
    known = price_names_.emplace(model, "").first;
    try {
      known->second = find_price_(model).name;
    } catch (const InputError&) {
      return false;  // it has no price, so it is another model
    }
  }
  return known->second == price.name;
}

CachingCounter::CachingCounter(std::vector<Price> apis, FindPrice find_price)
    : apis_(std::move(apis)), minimum_(std::move(find_price)) {
  for (const Price& price : apis_) {
    auto& bands = by_api_.emplace_back().bands;
    for (const Tier& tier : price.tiers) bands.push_back({tier.from});
  }
}

void CachingCounter::add(const LoggedCall& call) {
  for (std::size_t api = 0; api < apis_.size(); ++api) {
    const Price& price = apis_[api];
    const Usage kept = minimum_.applied(price, call);
    auto& band = by_api_[api].bands[&price.tier_for(kept.input) - price.tiers.data()];
    band.calls += call.requests;
    Usage& sum = band.sum;
    sum.output += kept.output;
    sum.input += kept.input;
    sum.cache_read += kept.cache_read;
    sum.cache_write += kept.cache_write;
    sum.cache_write_hour += kept.cache_write_hour;
  }
}

std::vector<LoggedCaching> CachingCounter::finish() && {
  for (LoggedCaching& caching : by_api_)
    std::erase_if(caching.bands, [](const auto& band) { return band.sum.input == Tokens(); });
  return std::move(by_api_);
}

}  // namespace attncost
