#pragma once

#include <optional>

#include "attncost/core/deployment.hpp"
#include "attncost/core/traffic.hpp"
#include "attncost/load/price/price_book.hpp"
#include "attncost/load/settings.hpp"

namespace attncost {

// With a `logged` bill, the log says how each call was made, so no setting does. `traffic` is null
// without a log.
Deployment load_deployment(Settings& settings, const PriceBook& book,
                           std::optional<Scenario> self_hosted, const Traffic* traffic,
                           std::optional<LoggedBill> logged);

// For a deployment that has its hosts and its request.
void read_longest_and_budgets(Settings& settings, const Traffic* traffic, Deployment& deployment);
// Whether the user gave --output-tokens, and not a log.
bool states_output(const Settings& settings);
double load_utilization(Settings& settings);

}  // namespace attncost
