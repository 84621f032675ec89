#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "attncost/core/deployment.hpp"
#include "attncost/core/provenance.hpp"
#include "attncost/core/traffic.hpp"
#include "attncost/core/workload.hpp"
#include "attncost/decide/logged_tiers.hpp"

namespace attncost {

// Calls, and what they cost at one price.
struct PricedCalls {
  Price price;
  Count requests = 0;
  Count past_window = 0;
  std::optional<CallLimit> tightest;  // of all the calls
  Tokens input;
  Tokens output;
  Bill bill;

  [[nodiscard]] double share_past_window() const {
    return static_cast<double>(past_window) / static_cast<double>(requests);
  }
};

struct TraceCost {
  std::shared_ptr<const Traffic> traffic;
  // As logged, dearest first. Empty if the log has no known models.
  std::vector<PricedCalls> by_model;
  std::vector<PricedCalls> repriced;  // all of it on each --api, cheapest first
  std::optional<Money> as_logged;
  // Of the first of `repriced` if there is one, and else of the log as it is.
  Bill bill;
  Count past_window = 0;
  Money per_request;

  std::optional<Money> monthly;
  std::optional<Money> yearly;
};

TraceCost at_volume(TraceCost cost, const std::optional<Volume>& volume);

// On the dearest of the APIs that it was repriced on, or else as logged.
LoggedBill logged_bill(const TraceCost& cost);

// Prices each call on its own, since its own length picks its tier.
class TracePricer {
 public:
  TracePricer(const std::vector<Price>& apis, FindPrice find_price, bool batch);

  void add(const LoggedCall& call);
  TraceCost finish(std::shared_ptr<const Traffic> traffic, Notes& notes) &&;

 private:
  // Refuses a model that has no price.
  PricedCalls& calls_of(std::string_view model);

  FindPrice find_price_;
  CacheMinimum minimum_;
  bool batch_;
  bool can_price_as_logged_ = true;
  std::map<std::string, PricedCalls> by_price_;
  struct Lookup {
    PricedCalls* calls;
    std::string fault;
  };
  std::map<std::string, Lookup, std::less<>> by_logged_name_;
  std::vector<PricedCalls> repriced_;
  std::vector<Bill> pending_;
};

}  // namespace attncost
