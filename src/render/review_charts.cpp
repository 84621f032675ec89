#include "attncost/render/review_charts.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "attncost/core/wording.hpp"
#include "attncost/render/chart.hpp"
#include "attncost/render/describe_recommendation.hpp"
#include "attncost/render/phrases.hpp"

namespace attncost {

Document::Picture strategy_chart(const Recommendation& recommendation) {
  std::vector<Bar> bars;
  for (const Option& option : recommendation.options) {
    const std::optional<Money>& cost = option.cost();
    if (cost)
      bars.push_back({title_of(option, recommendation.question), dollars(*cost), readable(*cost),
                      !option.why_not.empty()});
  }
  std::ranges::stable_sort(bars, {}, &Bar::value);
  return {"strategies",
          "The coloured bar is the one chosen. A cheaper one lost for the reason in the table.",
          bar_chart(recommendation.question.request.volume ? "Monthly cost by strategy"
                                                           : "Cost of a request by strategy",
                    bars)};
}

Document::Picture breakdown_chart(const Estimate& estimate) {
  const MemoryUse& memory = estimate.memory;
  std::vector<Bar> bars;
  const auto add = [&](Kind kind, Bytes bytes) {
    if (bytes > Bytes())
      bars.push_back({fmt::format("{} ({})", title_of(kind), name_of(memory.confidence[kind])),
                      bytes.as_double(), readable(bytes)});
  };
  for (const Kind kind : kTensorKinds) add(kind, memory.kind_at_peak(kind));
  add(Kind::overhead, memory.largest[Kind::overhead]);
  return {"memory",
          fmt::format("What is alive at the peak, in {}: {} in all.", memory.peak_phase,
                      readable(memory.total())),
          bar_chart(estimate.scenario.gpus() > 1 ? "Memory by kind, on the fullest GPU"
                                                 : "Memory by kind",
                    bars)};
}

Document::Picture length_chart(const Estimate& estimate, const MemoryCurve& curve) {
  const Scenario& scenario = estimate.scenario;
  LogChart chart{"Memory against length",
                 "Input tokens",
                 AxisUnit::bytes,
                 {{"Flash"}},
                 LogChart::Mark{readable(scenario.prompt), scenario.prompt.as_double()}};
  const bool has_standard = !curve.standard_engine.empty();
  if (has_standard) chart.series.push_back({"Standard"});
  for (const MemoryAtLength& point : curve.points) {
    chart.series.front().points.emplace_back(point.tokens.as_double(), point.flash.as_double());
    if (has_standard)
      chart.series.back().points.emplace_back(point.tokens.as_double(), point.standard.as_double());
  }
  if (const std::optional<Bytes>& capacity = estimate.memory.capacity)
    chart.y_mark = {fmt::format("{}, {}", scenario.gpu->title, readable(*capacity)),
                    capacity->as_double()};
  const auto& context = scenario.model->context;
  const std::string past =
      context && curve.points.back().tokens > context->tokens
          ? fmt::format(" Lengths past {} tokens are hypothetical.", readable(context->tokens))
          : "";
  std::string engines;
  if (curve.standard_engine != scenario.engine->name) {
    engines =
        fmt::format(" {} has only Flash attention{}{}.", scenario.engine->name,
                    has_standard ? ", so standard is shown under " : "", curve.standard_engine);
  }
  return {"length", fmt::format("Both axes are logarithmic.{}{}", engines, past), log_chart(chart)};
}

Document::Picture volume_chart(const Recommendation& recommendation,
                               const std::vector<CostAtVolume>& curve) {
  LogChart chart{"API against self-hosting, a month",
                 "Requests a month",
                 AxisUnit::dollars,
                 {{"API"}, {"Your own GPUs"}}};
  for (const CostAtVolume& point : curve) {
    const auto requests = static_cast<double>(point.requests_per_month);
    chart.series.front().points.emplace_back(requests, dollars(point.api));
    chart.series.back().points.emplace_back(requests, dollars(point.own));
  }
  if (const auto& volume = recommendation.question.request.volume)
    chart.x_mark = {"your volume", volume->a_month()};
  return {"volume",
          "Both axes are logarithmic. GPUs are rented by the whole copy of the model, so their "
          "cost rises in steps.",
          log_chart(chart)};
}

}  // namespace attncost
