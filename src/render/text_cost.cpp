#include "attncost/render/text_cost.hpp"

#include <array>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "attncost/core/wording.hpp"
#include "attncost/render/phrases.hpp"

namespace attncost {
namespace {

void write_bill(Page& page, const std::string& heading, const Bill& bill) {
  static constexpr std::array<const char*, kChargeNames.size()> kTitles{
      "Input", "Cache reads", "Cache writes", "Cache storage", "Output"};
  std::vector<Row> rows{{heading, "Tokens", "A million", "Cost"}};
  for (std::size_t at = 0; at < kTitles.size(); ++at) {
    const Bill::Line& line = bill.lines.at(at);
    if (line.tokens == 0) continue;
    rows.push_back({kTitles.at(at), grouped(std::llround(line.tokens)),
                    readable(line.per_million()), readable(line.cost)});
  }
  rows.push_back({"Total", "", "", readable(bill.total())});
  page.gap();
  page.table(rows, "lrrr");
}

void write_price_sources(Page& page, const std::vector<const Price*>& prices) {
  std::vector<Labelled> sources;
  for (const Price* price : prices) add_price_source(sources, *price);
  page.facts(sources);
}

void write_lengths(Page& page, const Traffic& traffic) {
  std::vector<Row> rows{{"Tokens", "Mean", "p50", "p90", "p99", "Longest"}};
  for (const auto& [title, lengths] :
       {std::pair{"Input", &traffic.inputs}, {"Output", &traffic.outputs}}) {
    rows.push_back({title, readable(lengths->mean()), readable(lengths->percentile(50)),
                    readable(lengths->percentile(90)), readable(lengths->percentile(99)),
                    readable(lengths->longest())});
  }
  page.gap();
  page.table(rows, "lrrrrr");
}

void write_calls(Page& page, const char* heading, const std::vector<PricedCalls>& all) {
  std::vector<Row> rows{{heading, "Requests", "Past window", "Cost"}};
  for (const PricedCalls& calls : all) {
    rows.push_back({calls.price.name, grouped(calls.requests), percent(calls.share_past_window()),
                    readable(calls.bill.total())});
  }
  page.gap();
  page.table(rows, "lrrr");
}

}  // namespace

void write_cost(Page& page, const Cost& cost) {
  const ApiCost& best = cost.ranked.front();
  const auto monthly = [](const std::optional<Money>& money) {
    return money ? readable(*money) : "";
  };
  const char* month_title = best.quote.monthly ? "A month" : "";
  std::vector<const Price*> prices;
  std::vector<Row> ranking{{"API", "A request", month_title, ""}};
  for (const ApiCost& api : cost.ranked) {
    prices.push_back(&api.price);
    ranking.push_back({api.price.name, readable(api.quote.per_request.total()),
                       monthly(api.quote.monthly), api.exceeds_window ? "past its window" : ""});
  }
  page.gap();
  if (cost.ranked.size() > 1) page.table(ranking, "lrrl");
  const Count calls = cost.workload.passes * cost.workload.turns;
  write_bill(page, calls > 1 ? fmt::format("A request of {} calls", calls) : "A request",
             best.quote.per_request);

  std::vector<Row> savings{{"With", "A request", month_title, "Saves"}};
  for (const Saving& saving : best.savings) {
    savings.push_back({std::string(saving.flag), readable(saving.per_request),
                       monthly(saving.monthly), percent(saving.share)});
  }
  page.gap();
  if (!best.savings.empty()) page.table(savings, "lrrr");
  page.gap();
  write_price_sources(page, prices);
}

void write_cost(Page& page, const TraceCost& cost) {
  if (cost.repriced.size() > 1) write_calls(page, "Repriced on", cost.repriced);
  if (!cost.by_model.empty()) write_calls(page, "As logged", cost.by_model);
  write_bill(page, "The log", cost.bill);
  write_lengths(page, *cost.traffic);
  page.gap();
  std::vector<const Price*> prices;
  for (const auto* list : {&cost.repriced, &cost.by_model}) {
    for (const PricedCalls& calls : *list) prices.push_back(&calls.price);
  }
  write_price_sources(page, prices);
}

void write_trace_cache(Page& page, const TraceCache& cache) {
  write_lengths(page, cache.traffic);
  std::vector<Row> rows{{"Cache for the log", "A request", "Real tokens",
                         cache.layouts.front().users ? "Users at once" : ""}};
  for (const LayoutUse& use : cache.layouts) {
    rows.push_back(
        {use.layout == CacheLayout::paged ? "Paged" : "Reserved for " + readable(cache.reserved),
         readable(use.per_request), fmt::format("{:.1f}%", use.share_used * 100),
         use.users ? grouped(*use.users) : ""});
  }
  page.gap();
  page.table(rows, "lrrr");
  page.gap();
  if (cache.prefix_hit_rate)
    page.labelled("Prefixes", percent(*cache.prefix_hit_rate) +
                                  " of the input would hit a prefix cache that never forgets");
}

}  // namespace attncost
