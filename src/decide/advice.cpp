#include "attncost/decide/advice.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "attncost/core/wording.hpp"
#include "attncost/decide/choice.hpp"

namespace attncost {
namespace {

// From about here, models recall the middle of a prompt worse than its ends.
constexpr Tokens kLongPrompt{16'000};

void warn_of_quality(const Recommendation& recommendation, Notes& notes) {
  using Bound = EffectiveContext::Bound;
  const Option& best = recommendation.best();
  std::vector<std::string> passed;
  for (const EffectiveContext& published : recommendation.question.effective_contexts) {
    if (published.model != best.host || best.longest_call.input <= published.tokens) continue;
    passed.push_back(
        fmt::format("{}{} ({}{})", published.bound == Bound::under ? "under " : "",
                    readable(published.tokens), published.benchmark,
                    published.bound == Bound::at_least ? ", the longest that it tried" : ""));
  }
  if (passed.empty()) return;
  notes.warn(
      fmt::format("Prompts of {} tokens pass the effective context published for {}: {}. Test its "
                  "accuracy at your length.",
                  readable(best.longest_call.input), best.host, listed(passed, "and")));
}

void assume_for_hosts(const Recommendation& recommendation, Notes& notes) {
  const Question& question = recommendation.question;
  if (!question.self_hosted) return;
  const Scenario& scenario = *question.self_hosted;
  const Gpu& gpu = *scenario.gpu;
  const std::optional<Latency> latency = estimate_latency(scenario);
  if (!latency)
    return notes.assume(
        fmt::format("The speed of the {} is not known, so only memory is compared.", gpu.title));
  const std::string price =
      gpu.hourly_price
          ? fmt::format(" at {} an hour (--gpu-hour-usd{}{})", readable(*gpu.hourly_price),
                        gpu.price_date.empty() ? "" : "; listed ", gpu.price_date)
          : "";
  notes.assume(fmt::format("Each {}{} is {} busy (--utilization), at {} speeds for {} (--engine).",
                           gpu.title, price, percent(question.utilization),
                           name_of(latency->confidence), scenario.engine->name));
  const auto own = std::ranges::find_if(
      recommendation.options, [](const Option& option) { return option.effort.batch > 0; });
  if (own != recommendation.options.end() && !question.keeps_batch) {
    notes.assume(
        fmt::format("As many requests run at once as fit (--batch; {} for the best option on your "
                    "GPUs), and latency is at that load. Memory is for the longest input alone.",
                    own->effort.batch));
  }
  if (!question.apis.empty())
    notes.assume(
        fmt::format("{} is as good at the task as the API's model.", scenario.model->name));
}

void assume_for_strategies(const Recommendation& recommendation, Notes& notes) {
  const Question& question = recommendation.question;
  const auto first_with = [&](Strategy strategy) {
    const auto found = std::ranges::find(recommendation.options, strategy, &Option::strategy);
    return found == recommendation.options.end() ? nullptr : &*found;
  };
  for (const Option& option : recommendation.options) {
    if (!option.chunking) continue;
    const Chunking& chunks = *option.chunking;
    const bool is_usual = chunks.size == first_with(Strategy::chunking)->chunking->size;
    notes.assume(fmt::format(
        "Chunks{} have {} tokens (--chunk-tokens), overlap by {} (--chunk-overlap), "
        "repeat {} (--instruction-tokens) and give {} (--chunk-output-tokens).",
        is_usual ? "" : " for " + option.host, readable(chunks.size), readable(chunks.overlap),
        readable(chunks.instructions), readable(chunks.summary)));
  }
  if (question.retrieval.requests_per_document > 1 && !question.apis.empty()) {
    notes.assume(
        "Requests for one document come too far apart to find it in the API's cache. If they come "
        "together, give them as --passes.");
  }
  if (const Option* option = first_with(Strategy::rag)) {
    const Retrieval& retrieval = question.retrieval;
    notes.assume(fmt::format(
        "RAG reads {} tokens (--relevant-tokens) from an index{} that serves {} "
        "(--requests-per-document, --embedding-api). "
        "Self-Route passes {} on (--route-share).",
        readable(retrieval.retrieved),
        option->index > Bytes() ? " of " + readable(option->index) : "",
        counted(retrieval.requests_per_document, "request"), percent(retrieval.route_share)));
  }
  if (question.task != Task::whole) {
    notes.assume(fmt::format(
        "Dropping context must save {} (--min-saving), and {}.", percent(question.least_saving),
        question.request.volume ? readable(kLeastMonthlySaving) + " a month" : "a cent a request"));
  }
}

}  // namespace

void add_advice(Recommendation& recommendation, Notes& notes) {
  const Option& best = recommendation.best();
  const Task task = recommendation.question.task;
  if (recommendation.is_feasible) {
    if (best.strategy == Strategy::chunking && (task == Task::whole || task == Task::mixed)) {
      notes.warn(
          "The whole context is not feasible. Chunks meet only through their summaries, so links "
          "between distant parts can be lost.");
    }
    if (best.strategy == Strategy::rag && task == Task::mixed) {
      notes.warn(
          "The whole context is not feasible, so questions about the whole input will be answered "
          "from a few passages.");
    }
    const Budgets& budgets = recommendation.question.budgets;
    if (best.api && (budgets.ttft_seconds || budgets.tpot_seconds))
      notes.warn(
          "An API's latency is not known, so this has not been checked against your latency "
          "budget.");
    warn_of_quality(recommendation, notes);
    if (best.longest_call.input >= kLongPrompt) {
      recommendation.advice.emplace_back(
          "Put the stable part of the prompt first, and the key material at its ends.");
    }
  }
  if (task == Task::whole)
    notes.assume("Every part of the input must see every other (--task whole).");
  assume_for_hosts(recommendation, notes);
  assume_for_strategies(recommendation, notes);
}

}  // namespace attncost
