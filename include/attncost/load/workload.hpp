#pragma once

#include <optional>
#include <vector>

#include "attncost/core/workload.hpp"
#include "attncost/load/price/price_book.hpp"
#include "attncost/load/settings.hpp"

namespace attncost {

bool describes_api(const Settings& settings);
// From --api, --input-price and --output-price. Empty if none was given.
std::vector<Price> load_prices(Settings& settings, const PriceBook& book);

std::optional<Volume> load_volume(Settings& settings);
std::optional<std::chrono::seconds> load_cache_lifetime(Settings& settings);

// What a request sends and receives, and how often.
Workload load_request(Settings& settings);
// Only what makes a call longer: the prefix, reasoning and turns.
Workload load_call_lengths(Settings& settings);
// The same, with the API's discounts that it uses.
Workload load_workload(Settings& settings);

}  // namespace attncost
