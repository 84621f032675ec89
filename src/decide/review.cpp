#include "attncost/decide/review.hpp"

#include <cmath>
#include <functional>

#include "attncost/core/engine_rules.hpp"
#include "attncost/core/memory.hpp"

namespace attncost {
namespace {

// From `least` to `most`, in equal ratios.
std::vector<Count> log_spaced(double least, double most, int steps) {
  std::vector<Count> values;
  for (int step = 0; step <= steps; ++step)
    values.push_back(
        std::llround(least * std::pow(most / least, static_cast<double>(step) / steps)));
  return values;
}

std::optional<Scenario> with_standard_attention(std::optional<Scenario> scenario) {
  if (scenario) scenario->attention = AttentionKind::standard;
  return scenario && !engine_fault(*scenario) ? scenario : std::nullopt;
}

void scale_lengths(Question& question, double scale) {
  question.request.prompt = scaled_length(question.request.prompt, scale);
  question.longest = scaled_length(question.longest, scale);
  const auto scale_each = [&](std::vector<LengthHistogram::Bucket>& lengths) {
    for (auto& bucket : lengths) bucket.length = scaled_length(bucket.length, scale);
  };
  scale_each(question.lengths);
  for (LoggedTiers& tiers : question.logged_tiers) {
    for (LoggedTier& tier : tiers) scale_each(tier.lengths);
  }
}

void scale_prices(Question& question, double scale) {
  for (Price& price : question.apis) {
    for (Tier& tier : price.tiers) {
      Rates& rates = tier.rates;
      rates.input = rates.input.scaled(scale);
      for (std::optional<Money>* rate :
           {&rates.output, &rates.cache_read, &rates.cache_write, &rates.cache_write_hour}) {
        if (*rate) *rate = (*rate)->scaled(scale);
      }
    }
    if (price.batch && price.batch->cache_read)
      price.batch->cache_read = price.batch->cache_read->scaled(scale);
  }
}

}  // namespace

MemoryCurve memory_by_length(Scenario flash,
                             const std::vector<std::shared_ptr<const Engine>>& others) {
  constexpr int kSteps = 48;
  flash.attention = AttentionKind::flash;
  std::optional<Scenario> standard = with_standard_attention(flash);
  for (const auto& engine : others) {
    if (!standard && engine->is<TorchRuntime>())
      standard = with_standard_attention(under_engine(flash, engine));
  }
  MemoryCurve curve{.standard_engine = standard ? standard->engine->name : ""};
  const double given = flash.prompt.as_double();
  for (const Count tokens :
       log_spaced(std::clamp(given / 16, 1.0, 1000.0),
                  std::min(given * 10, static_cast<double>(kMaxTokens)), kSteps)) {
    const auto total = [&](Scenario& scenario) {
      scenario.prompt = Tokens(tokens);
      return estimate_memory(scenario, Detail::totals).total();
    };
    curve.points.push_back({Tokens(tokens), total(flash), standard ? total(*standard) : Bytes()});
  }
  return curve;
}

std::vector<CostAtVolume> cost_by_volume(const Recommendation& recommendation) {
  constexpr int kSteps = 120;
  constexpr double kReach = 10;
  if (!recommendation.break_even) return {};
  const BreakEven& point = *recommendation.break_even;
  const std::optional<Volume>& given = recommendation.question.request.volume;
  const double volume =
      given ? given->a_month() : static_cast<double>(point.requests_per_month.value_or(10'000));
  const double even =
      point.requests_per_month ? static_cast<double>(*point.requests_per_month) : volume;
  std::vector<CostAtVolume> curve;
  for (const Count requests : log_spaced(std::max(std::min(volume, even) / kReach, 1.0),
                                         std::max(volume, even) * kReach, kSteps)) {
    const auto monthly = [&](Option option) {
      add_dollars(option, recommendation.question, Volume::monthly(requests));
      return *option.monthly;
    };
    curve.push_back({requests, monthly(point.api), monthly(point.own)});
  }
  return curve;
}

std::vector<Sensitivity> sensitivity_of(const Question& question) {
  std::vector<Sensitivity> rows;
  const auto consider = [&](bool applies, const char* change,
                            const std::function<void(Question&)>& edit) {
    if (!applies) return;
    Question varied = question;
    edit(varied);
    const Recommendation result = choose_strategy(varied);
    rows.push_back({change, result.is_feasible ? std::optional(result.best()) : std::nullopt});
  };
  const Workload& request = question.request;
  consider(true, "Inputs half as long", [](Question& varied) { scale_lengths(varied, 0.5); });
  consider(true, "Inputs twice as long", [](Question& varied) { scale_lengths(varied, 2); });
  consider(request.output > Tokens(), "Outputs twice as long", [](Question& varied) {
    varied.request.output = varied.request.output * 2;
    varied.longest_output = varied.longest_output * 2;
    varied.most_output = varied.most_output * 2;
  });
  consider(request.volume.has_value(), "Half the volume",
           [](Question& varied) { varied.request.volume->requests_a_year /= 2; });
  consider(request.volume.has_value(), "Twice the volume",
           [](Question& varied) { varied.request.volume->requests_a_year *= 2; });
  consider(!question.apis.empty(), "API prices halve",
           [](Question& varied) { scale_prices(varied, 0.5); });
  consider(question.self_hosted.has_value(), "GPUs half as fast, or half as busy",
           [](Question& varied) { varied.utilization /= 2; });
  return rows;
}

}  // namespace attncost
