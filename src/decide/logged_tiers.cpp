#include "attncost/decide/logged_tiers.hpp"

#include "attncost/core/error.hpp"

namespace attncost {
namespace {

std::string_view without_seller(std::string_view name) { return name.substr(name.rfind('/') + 1); }

// Empty for a model that has no price.
std::string price_name_of(std::string_view model, const FindPrice& find_price) {
  try {
    return find_price(model).name;
  } catch (const InputError&) {
    return "";
  }
}

}  // namespace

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
    known = price_names_.emplace(model, price_name_of(model, find_price_)).first;
  }
  // A spelling that has no price of its own, such as a preview's, still holds its model's name.
  return known->second.empty() ? model.find(price.name) != std::string_view::npos
                               : without_seller(known->second) == without_seller(price.name);
}

TierCounter::TierCounter(std::vector<Price> apis, FindPrice find_price)
    : apis_(std::move(apis)), minimum_(std::move(find_price)) {
  for (const Price& price : apis_) calls_.emplace_back(price.tiers.size());
}

void TierCounter::add(const LoggedCall& call) {
  for (std::size_t api = 0; api < apis_.size(); ++api) {
    const Price& price = apis_[api];
    Calls& calls = calls_[api][&price.tier_for(call.usage.input) - price.tiers.data()];
    calls.lengths.add(call.usage.input, call.requests);
    calls.sum.add(minimum_.applied(price, call));
  }
}

std::vector<LoggedTiers> TierCounter::by_api(Tokens mean_output) const {
  std::vector<LoggedTiers> all(apis_.size());
  for (std::size_t api = 0; api < apis_.size(); ++api) {
    for (const auto& [lengths, sum] : calls_[api]) {
      if (lengths.count() == 0) continue;
      const double at_mean = mean_output.as_double() * static_cast<double>(lengths.count());
      all[api].push_back(
          {lengths.buckets(), sum, at_mean > 0 ? sum.output.as_double() / at_mean : 1});
    }
  }
  return all;
}

}  // namespace attncost
