#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "attncost/core/traffic.hpp"

namespace attncost {

// Refuses a model that has no price.
using FindPrice = std::function<Price(std::string_view model)>;
inline constexpr std::size_t kMostLoggedModels = 1000;

// Holds what a logged call cached against the least that another API would cache.
class CacheMinimum {
 public:
  explicit CacheMinimum(FindPrice find_price) : find_price_(std::move(find_price)) {}

  // The call's usage, with nothing cached if that is too little for this API.
  Usage applied(const Price& price, const LoggedCall& call);
  // Whether a call that named no model kept less than the minimum in the cache.
  [[nodiscard]] bool was_waived() const { return was_waived_; }

 private:
  bool is_priced_as(std::string_view model, const Price& price);

  FindPrice find_price_;
  std::map<std::string, std::string, std::less<>> price_names_;
  bool was_waived_ = false;
};

// Parts a log by the tiers of each API. Within a tier a bill is linear, so its sums price it.
class TierCounter {
 public:
  TierCounter(std::vector<Price> apis, FindPrice find_price);

  void add(const LoggedCall& call);
  [[nodiscard]] std::vector<LoggedTiers> by_api(Tokens mean_output) const;

 private:
  struct Calls {
    LengthHistogram lengths;
    Usage sum;
  };

  std::vector<Price> apis_;
  CacheMinimum minimum_;
  std::vector<std::vector<Calls>> calls_;  // by API, and then by tier
};

}  // namespace attncost
