#include "attncost/render/describe_recommendation.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "attncost/core/wording.hpp"
#include "attncost/decide/choice.hpp"
#include "attncost/render/phrases.hpp"

namespace attncost {
namespace {

struct StrategyWords {
  std::string_view title;
  std::string_view phrase;
};

const StrategyWords& words_for(Strategy strategy) {
  static constexpr std::array<StrategyWords, 6> kWords{
      {{"Standard", "the whole context with standard attention"},
       {"Flash", "the whole context with Flash attention"},
       {"Full", "the whole context"},
       {"Chunking", "chunking"},
       {"RAG", "RAG"},
       {"Self-Route", "Self-Route"}}};
  return kWords.at(static_cast<std::size_t>(strategy));
}

std::string flip_phrase(const Flip& flip, const Recommendation& recommendation) {
  const std::string host = flip.host == recommendation.best().host ? "" : " on " + flip.host;
  return fmt::format(
      "{} about {} {}{}, {}", flip.is_above ? "above" : "below", grouped(flip.value),
      flip.along == Flip::Along::tokens ? "tokens" : "requests a month",
      flip.longest ? fmt::format(" (the longest {})", grouped(*flip.longest)) : "",
      flip.strategy ? std::string(words_for(*flip.strategy).phrase) + host : "nothing is feasible");
}

}  // namespace

std::string option_phrase(const Option& option) {
  std::vector<std::string> discounts;
  if (option.effort.caches) discounts.emplace_back("prompt caching");
  if (option.effort.batch_api) discounts.emplace_back("batch pricing");
  const std::string where =
      option.run
          ? fmt::format("{} on {}", option.host,
                        gpus_phrase(*option.run->gpu, option.gpus.value_or(option.run->gpus())))
          : option.host;
  return fmt::format("{}{}{} {} {}", words_for(option.strategy).phrase,
                     discounts.empty() ? "" : " with ", listed(discounts, "and"),
                     option.run ? "for" : "on", where);
}

std::string cost_cell(const Option& option) {
  const std::optional<Money>& cost = option.cost();
  return cost ? readable(*cost) : "";
}

Verdict verdict_of(const Recommendation& recommendation) {
  const Option& best = recommendation.best();
  if (!recommendation.is_feasible)
    return {fmt::format("Nothing is feasible. The nearest is {}: {}.", option_phrase(best),
                        best.why_not),
            Tone::bad};
  const std::string cost = cost_cell(best);
  return {fmt::format("Use {}{}.", option_phrase(best),
                      cost.empty()
                          ? ""
                          : fmt::format(", at {} a {}", cost, best.monthly ? "month" : "request")),
          Tone::good};
}

std::string title_of(const Option& option, const Question& question) {
  std::string title(words_for(option.strategy).title);
  if (question.apis.size() > 1) return fmt::format("{}, {}", title, option.host);
  if (question.apis.empty() || !question.self_hosted) return title;
  return title + (option.api ? ", API" : ", own");
}

Table options_table(const Recommendation& recommendation) {
  Table table{{{"Option", "Memory", "Latency",
                recommendation.question.request.volume ? "A month" : "A request", "Why not"}},
              "lrrrl"};
  for (const Option& option : recommendation.options) {
    table.rows.push_back({title_of(option, recommendation.question),
                          option.memory ? readable(*option.memory) : "",
                          option.effort.seconds ? readable_seconds(*option.effort.seconds) : "",
                          cost_cell(option), option.why_not.empty() ? "(chosen)" : option.why_not});
  }
  table.drop_empty_columns();
  return table;
}

Table accuracy_table(const Recommendation& recommendation) {
  Table table{{{"Context", "Your accuracy", "A year", "A year for each extra point"}}, "rrrr"};
  for (const AccuracyStep& step : recommendation.accuracy) {
    const char* no_gain = table.rows.size() > 1 && step.yearly ? "no gain" : "";
    table.rows.push_back({readable(step.accuracy.tokens),
                          fmt::format("{:.1f}%", step.accuracy.points),
                          step.yearly ? readable(*step.yearly) : "cannot run",
                          step.per_point ? readable(*step.per_point) : no_gain});
  }
  return table;
}

std::vector<Labelled> facts_of(const Recommendation& recommendation) {
  std::vector<Labelled> facts;
  for (const Flip& flip : recommendation.flips)
    facts.push_back({"Flips", flip_phrase(flip, recommendation)});
  if (const auto& point = recommendation.break_even) {
    facts.push_back({"Hosting", point->requests_per_month
                                    ? fmt::format("your own GPUs break even at {} requests a month",
                                                  grouped(*point->requests_per_month))
                                    : "the API is cheaper than your own GPUs at any volume"});
  }
  if (recommendation.standard_up_to && recommendation.question.allows_flash) {
    facts.push_back(
        {"Attention",
         fmt::format("standard is enough up to {} tokens, where Flash starts to save {}",
                     readable(*recommendation.standard_up_to), percent(kNegligibleSaving))});
  }
  for (const Remedy& remedy : recommendation.ways_out) {
    facts.push_back({"Way out", fmt::format("{} fits the whole context in {}", remedy.flags,
                                            readable(remedy.total))});
  }
  for (const std::string& advice : recommendation.advice) facts.push_back({"Advice", advice});
  for (const Price& price : recommendation.question.apis) add_price_source(facts, price);
  return facts;
}

}  // namespace attncost
