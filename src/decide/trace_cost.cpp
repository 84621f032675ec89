#include "attncost/decide/trace_cost.hpp"

#include <algorithm>

#include "attncost/core/error.hpp"
#include "attncost/core/wording.hpp"

namespace attncost {
namespace {

Bill bill_of_row(const Price& price, const Usage& usage, Count requests) {
  if (requests > 1 && price.tiers.size() > 1 && usage.input >= price.tiers[1].from) {
    refuse(
        "it sums up {} (num_model_requests), and {} charges more for any of {} tokens or more; "
        "give a row for each request, or a price without tiers with --prices",
        counted(requests, "request"), price.name, readable(price.tiers[1].from));
  }
  return bill_for(price, usage);
}

void record_call(PricedCalls& calls, const Usage& usage, Count requests, const Bill& bill) {
  calls.requests += requests;
  if (std::optional<CallLimit> limit = tightest_limit(calls.price, usage)) {
    if (requests > 1) limit->used = Tokens(ceil_div(limit->used.value(), requests));
    calls.past_window += limit->is_passed() ? requests : 0;
    if (!calls.tightest || limit->share() > calls.tightest->share()) calls.tightest = limit;
  }
  calls.input += usage.input;
  calls.output += usage.output;
  calls.bill.add(bill);
}

Money cost_of_calls(const PricedCalls& calls) { return calls.bill.total(); }

}  // namespace

TracePricer::TracePricer(const std::vector<Price>& apis, FindPrice find_price, bool batch)
    : find_price_(std::move(find_price)),
      minimum_(find_price_),
      batch_(batch),
      pending_(apis.size()) {
  for (const Price& price : apis) {
    // This refuses a discount that is not offered, before any row does.
    bill_for(price, {.batch = batch});
    repriced_.push_back({price});
  }
}

PricedCalls& TracePricer::calls_of(std::string_view model) {
  if (model.empty()) refuse("it names no model; give --api");
  auto known = by_logged_name_.find(model);
  if (known == by_logged_name_.end()) {
    if (by_logged_name_.size() == kMostLoggedModels)
      refuse("the log names more than the limit of {} models", kMostLoggedModels);
    known = by_logged_name_.emplace(model, Lookup{}).first;
    try {
      const Price price = find_price_(model);
      known->second.calls = &by_price_.try_emplace(price.name, PricedCalls{price}).first->second;
    } catch (const InputError& error) {
      known->second.fault = error.what();
    }
  }
  if (known->second.calls == nullptr) throw InputError(known->second.fault);
  return *known->second.calls;
}

void TracePricer::add(const LoggedCall& call) {
  Usage usage = call.usage;
  // Nothing is recorded until every price has taken the call, so a skipped row is in no total.
  for (std::size_t at = 0; at < repriced_.size(); ++at) {
    const Price& price = repriced_[at].price;
    Usage offered = minimum_.applied(price, call);
    offered.batch = batch_ || (call.usage.batch && price.batch);
    pending_[at] = bill_of_row(price, as_offered(price, offered), call.requests);
  }
  usage.batch = call.usage.batch || (batch_ && repriced_.empty());
  try {
    if (can_price_as_logged_) {
      PricedCalls& calls = calls_of(call.model);
      if (call.usage.batch && !calls.price.batch) {
        refuse("it is a batch call, but {} has no batch price; give one with --prices",
               calls.price.name);
      }
      record_call(calls, usage, call.requests, bill_of_row(calls.price, usage, call.requests));
    }
  } catch (const InputError&) {
    if (repriced_.empty()) throw;
    can_price_as_logged_ = false;  // it was wanted only for comparison
  }
  for (std::size_t at = 0; at < repriced_.size(); ++at)
    record_call(repriced_[at], usage, call.requests, pending_[at]);
}

TraceCost TracePricer::finish(std::shared_ptr<const Traffic> traffic, Notes& notes) && {
  TraceCost cost{.traffic = std::move(traffic), .repriced = std::move(repriced_)};
  std::ranges::stable_sort(cost.repriced, {}, cost_of_calls);
  if (can_price_as_logged_) {
    cost.as_logged = Money();
    for (auto& [name, calls] : by_price_) {
      *cost.as_logged += calls.bill.total();
      if (calls.requests > 0) cost.by_model.push_back(std::move(calls));
    }
    std::ranges::stable_sort(cost.by_model, std::greater(), cost_of_calls);
  }
  for (const PricedCalls& calls :
       cost.repriced.empty() ? std::span(cost.by_model) : std::span(cost.repriced).first(1)) {
    cost.bill.add(calls.bill);
    cost.past_window += calls.past_window;
    if (!calls.price.note.empty())
      notes.assume(fmt::format("{}: {}", calls.price.name, calls.price.note));
  }
  const Count requests = cost.traffic->inputs.count();
  cost.per_request = Money(cost.bill.total().value() / requests);

  if (cost.past_window > 0) {
    notes.warn(
        fmt::format("{} of {} are past the model's window, and are priced as if they had run.",
                    grouped(cost.past_window), counted(requests, "request")));
  }
  if (cost.traffic->has_sums) notes.assume("The requests that a row sums up are alike.");
  if (minimum_.was_waived()) {
    notes.assume(
        "Rows that name no model were cached as they say, though some hold less than the API's "
        "minimum. Add a model column if they are from another API.");
  }
  if (cost.as_logged && !cost.repriced.empty()) {
    notes.assume(
        "Another model would count the same tokens, and cache the same ones where its terms "
        "allow.");
  }
  return cost;
}

TraceCost at_volume(TraceCost cost, const std::optional<Volume>& volume) {
  if (!volume) return cost;
  cost.monthly = volume->monthly_cost(cost.per_request);
  cost.yearly = cost.per_request * volume->requests_a_year;
  return cost;
}

LoggedBill logged_bill(const TraceCost& cost) {
  const bool is_repriced = !cost.repriced.empty();
  LoggedBill bill{
      is_repriced ? Money(cost.repriced.back().bill.total().value() / cost.traffic->inputs.count())
                  : cost.per_request};
  for (const PricedCalls& calls : is_repriced ? cost.repriced : cost.by_model)
    bill.apis.push_back({calls.price, calls.tightest});
  return bill;
}

}  // namespace attncost
