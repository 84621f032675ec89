#include "attncost/render/describe_cost.hpp"

#include <fmt/format.h>

#include "attncost/core/wording.hpp"

namespace attncost {
namespace {

std::string over_time(const std::optional<Money>& monthly, const std::optional<Money>& yearly) {
  return monthly && yearly
             ? fmt::format(", {} a month and {} a year", readable(*monthly), readable(*yearly))
             : "";
}

}  // namespace

Verdict verdict_of(const Cost& cost) {
  const ApiCost& best = cost.ranked.front();
  return {fmt::format("{} {} {} a request{}.", best.price.name,
                      cost.ranked.size() > 1 ? "is cheapest, at" : "costs",
                      readable(best.quote.per_request.total()),
                      over_time(best.quote.monthly, best.quote.yearly)),
          Tone::strong};
}

Verdict verdict_of(const TraceCost& cost) {
  const bool repriced = !cost.repriced.empty();
  return {fmt::format("The log's {} cost {}{}{}: {} each{}.",
                      counted(cost.traffic->inputs.count(), "request"), readable(cost.bill.total()),
                      repriced ? " on " + cost.repriced.front().price.name : "",
                      repriced && cost.as_logged
                          ? fmt::format(", against {} as logged", readable(*cost.as_logged))
                          : "",
                      readable(cost.per_request), over_time(cost.monthly, cost.yearly)),
          Tone::strong};
}

}  // namespace attncost
