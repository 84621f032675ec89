#include "attncost/render/json_parts.hpp"

namespace attncost {
namespace {

JsonOut bill_json(const Bill& bill) {
  JsonOut out;
  for (std::size_t at = 0; at < kChargeNames.size(); ++at) {
    JsonOut& line = out[std::string(kChargeNames.at(at))];
    line["tokens"] = bill.lines.at(at).tokens;
    line["usd"] = json_of(bill.lines.at(at).cost);
  }
  return out;
}

JsonOut price_json(const Price& price) {
  const Rates& rates = price.tiers.front().rates;
  JsonOut out;
  out["api"] = price.name;
  out["price_date"] = price.date;
  out["price_source"] = price.source;
  out["input_usd_per_million"] = json_of(rates.input * 1'000'000);
  out["output_usd_per_million"] = rates.output ? json_of(*rates.output * 1'000'000) : JsonOut();
  return out;
}

JsonOut api_json(const ApiCost& api) {
  JsonOut out = price_json(api.price);
  out["per_request_usd"] = json_of(api.quote.per_request.total());
  out["monthly_usd"] = json_of(api.quote.monthly);
  out["yearly_usd"] = json_of(api.quote.yearly);
  out["exceeds_window"] = api.exceeds_window;
  return out;
}

JsonOut calls_json(const std::vector<PricedCalls>& all) {
  JsonOut list = JsonOut::array();
  for (const PricedCalls& calls : all) {
    JsonOut& item = list.emplace_back(price_json(calls.price));
    item["requests"] = calls.requests;
    item["input_tokens"] = json_of(calls.input);
    item["output_tokens"] = json_of(calls.output);
    item["share_past_window"] = calls.share_past_window();
    item["total_usd"] = json_of(calls.bill.total());
  }
  return list;
}

void add_traffic(JsonOut& out, const Traffic& traffic) {
  out["requests"] = traffic.inputs.count();
  out["skipped_rows"] = traffic.skipped_rows;
  for (const auto& [name, lengths] :
       {std::pair<std::string, const LengthHistogram*>{"input", &traffic.inputs},
        {"output", &traffic.outputs}}) {
    out[name + "_tokens"] = json_of(lengths->sum());
    JsonOut& spread = out[name + "_lengths"];
    spread["mean"] = json_of(lengths->mean());
    for (const Count percent : {50, 90, 99})
      spread["p" + std::to_string(percent)] = json_of(lengths->percentile(percent));
    spread["max"] = json_of(lengths->longest());
  }
}

}  // namespace

JsonOut json_of(const Cost& cost) {
  const ApiCost& best = cost.ranked.front();
  JsonOut out = api_json(best);
  out["components"] = bill_json(best.quote.per_request);
  out["prefix_hit_rate"] = json_of(best.quote.prefix_hit_rate);
  out["savings"] = JsonOut::array();
  for (const Saving& saving : best.savings) {
    JsonOut& item = out["savings"].emplace_back();
    item["flags"] = saving.flag;
    item["per_request_usd"] = json_of(saving.per_request);
    item["monthly_usd"] = json_of(saving.monthly);
  }
  for (const ApiCost& api : cost.ranked) out["ranking"].push_back(api_json(api));
  return out;
}

JsonOut json_of(const TraceCost& cost) {
  JsonOut out;
  add_traffic(out, *cost.traffic);
  out["total_usd"] = json_of(cost.bill.total());
  out["as_logged_usd"] = json_of(cost.as_logged);
  out["per_request_usd"] = json_of(cost.per_request);
  out["monthly_usd"] = json_of(cost.monthly);
  out["yearly_usd"] = json_of(cost.yearly);
  out["requests_past_window"] = cost.past_window;
  out["components"] = bill_json(cost.bill);
  out["by_model"] = calls_json(cost.by_model);
  out["ranking"] = calls_json(cost.repriced);
  return out;
}

JsonOut json_of(const TraceCache& cache) {
  JsonOut out;
  add_traffic(out, cache.traffic);
  out["reserved_tokens"] = json_of(cache.reserved);
  for (const LayoutUse& use : cache.layouts) {
    JsonOut& layout = out[use.layout == CacheLayout::paged ? "paged" : "reserved"];
    layout["bytes_per_request"] = json_of(use.per_request);
    layout["share_used"] = use.share_used;
    layout["users"] = json_of(use.users);
  }
  out["prefix_hit_rate"] = json_of(cache.prefix_hit_rate);
  return out;
}

}  // namespace attncost
