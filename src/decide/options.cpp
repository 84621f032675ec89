#include "attncost/decide/options.hpp"

#include <cmath>

#include <fmt/format.h>

#include "attncost/core/engine_rules.hpp"
#include "attncost/core/memory.hpp"
#include "attncost/core/rental.hpp"
#include "attncost/core/search.hpp"

namespace attncost {
namespace {

constexpr Count kUsualChunk = 8192;
constexpr Count kUsualSummary = 256;
constexpr Count kChunkStep = 64;
// A log's lengths are priced in this many groups of equal size, for each of an API's tiers. Fewer
// serve the search for a length at which the answer flips, which is given to two digits.
constexpr Count kLengthGroups = 200;
constexpr Count kGroupsAtOtherLengths = 16;

// The mean length of each group, so that the total of tokens stays what it was.
std::vector<LengthHistogram::Bucket> grouped_lengths(
    const std::vector<LengthHistogram::Bucket>& lengths, Count most) {
  Count total = 0;
  for (const auto& bucket : lengths) total += bucket.count;
  std::vector<LengthHistogram::Bucket> groups;
  LengthHistogram::Bucket open{};
  for (const auto& bucket : lengths) {
    open = {open.length + bucket.length * bucket.count, open.count + bucket.count};
    if (open.count * most < total && &bucket != &lengths.back()) continue;
    groups.push_back({Tokens((open.length.value() + open.count / 2) / open.count), open.count});
    open = {};
  }
  return groups;
}

// The request caches and writes as the tier's calls did.
Workload as_logged(Workload request, const LoggedTier& tier) {
  request.output = request.output.scaled(tier.output_scale);
  const Usage& sum = tier.sum;
  if (sum.input == Tokens()) return request;
  Tokens left = request.prompt;
  // Rounded parts could add up to more than the prompt.
  const auto take = [&](Tokens logged) {
    const Tokens part =
        std::min(request.prompt.scaled(logged.as_double() / sum.input.as_double()), left);
    left -= part;
    return part;
  };
  request.cache_read = take(sum.cache_read);
  request.cache_write = take(sum.cache_write);
  request.cache_write_hour = take(sum.cache_write_hour);
  return request;
}

std::optional<Obstacle> over_budget(const std::optional<Money>& cost,
                                    const std::optional<Money>& budget, std::string_view period) {
  if (!cost || !budget || *cost <= *budget) return std::nullopt;
  return Obstacle{fmt::format("over the budget of {} a {}", readable(*budget), period),
                  cost->as_double() / std::max(budget->as_double(), 1.0)};
}

}  // namespace

Tokens scaled_length(Tokens length, double scale) {
  return std::clamp(length.scaled(scale), Tokens(1), Tokens(kMaxTokens));
}

Evaluator::Evaluator(const Question& question) : question_(question) {
  for (std::size_t api = 0; api < question.apis.size(); ++api) {
    places_.push_back(
        {std::make_unique<ApiHost>(question.apis[api], question), api, Strategy::full, true});
  }
  if (!question.self_hosted) return;
  const auto own_host = [&](AttentionKind attention) {
    Scenario scenario = *question.self_hosted;
    scenario.attention = attention;
    return std::make_unique<OwnHost>(scenario, question.budgets, question.keeps_batch);
  };
  Scenario standard = *question.self_hosted;
  standard.attention = AttentionKind::standard;
  if (question.allows_flash)
    places_.push_back({own_host(AttentionKind::flash), std::nullopt, Strategy::flash, true});
  if (!engine_fault(standard)) {
    places_.push_back({own_host(AttentionKind::standard), std::nullopt, Strategy::standard,
                       !question.allows_flash});
  }
}

Chunking Evaluator::chunking_of(Tokens size) const {
  const Tokens usual_summary =
      question_.request.output > Tokens() ? question_.request.output : Tokens(kUsualSummary);
  return {size, question_.chunk_overlap.value_or(Tokens(size.value() / 10)),
          question_.chunk_instructions,
          question_.chunk_summary.value_or(
              std::clamp(usual_summary, Tokens(1), Tokens(ceil_div(size.value(), 4))))};
}

// A task that needs the whole input gets the largest chunks that work, since they lose least.
Chunking Evaluator::choose_chunking(Place& place, Tokens longest) {
  if (question_.chunk_size) return chunking_of(*question_.chunk_size);
  const bool wants_large = question_.task == Task::whole;
  if (!place.largest_chunk) {
    const Count steps =
        largest_where((wants_large ? kMaxTokens : kUsualChunk) / kChunkStep, [&](Count count) {
          const Chunking tried = chunking_of(Tokens(count * kChunkStep));
          Workload call = question_.request;
          call.prompt = tried.instructions + tried.size;
          call.output = std::max(question_.longest_output, tried.summary);
          return !place.host->obstacle(longest_call(call));
        });
    // Where no size works, a tiny one would only look like a near miss.
    place.largest_chunk = Tokens(steps > 0 ? steps * kChunkStep : kUsualChunk);
  }
  // Where the input itself works, chunking is only there to compare with, at its usual size.
  const Tokens largest = *place.largest_chunk;
  return chunking_of(largest < longest ? largest : std::min(largest, Tokens(kUsualChunk)));
}

Plan Evaluator::plan_of(const Option& option, const Workload& request) const {
  switch (option.strategy) {
    case Strategy::chunking:
      return chunked_plan(request, *option.chunking);
    case Strategy::rag:
      return rag_plan(request, question_.retrieval);
    case Strategy::self_route:
      return self_route_plan(request, question_.retrieval);
    default:
      return full_plan(request);
  }
}

const std::vector<Evaluator::Group>& Evaluator::groups_of(Place& place, Count most) const {
  std::vector<Group>& groups = place.groups[most];
  if (!groups.empty()) return groups;
  const auto add = [&](const std::vector<LengthHistogram::Bucket>& lengths,
                       const LoggedTier* tier) {
    if (lengths.empty()) groups.push_back({question_.request.prompt, 1, tier});
    for (const auto& [length, count] : grouped_lengths(lengths, most))
      groups.push_back({length, count, tier});
  };
  if (place.api && !question_.logged_tiers.empty()) {
    for (const LoggedTier& tier : question_.logged_tiers.at(*place.api)) add(tier.lengths, &tier);
  } else {
    add(question_.lengths, nullptr);
  }
  return groups;
}

void add_dollars(Option& option, const Question& question, const std::optional<Volume>& volume) {
  const Money bill = option.effort.bill.value_or(Money());
  if (option.api) {
    option.per_request = option.marginal = bill;
    if (volume) option.monthly = volume->monthly_cost(bill);
  } else if (option.effort.gpu_seconds) {
    const Rental rental = rental_for(*question.self_hosted,
                                     *option.effort.gpu_seconds / question.utilization, volume);
    option.gpus = rental.gpus;
    if (rental.per_request) option.per_request = *rental.per_request + bill;
    if (rental.marginal) option.marginal = *rental.marginal + bill;
    if (rental.monthly) option.monthly = *rental.monthly + volume->monthly_cost(bill);
  }
  if (!option.obstacle)
    option.obstacle = over_budget(option.monthly, question.budgets.monthly, "month");
  if (!option.obstacle)
    option.obstacle = over_budget(option.per_request, question.budgets.per_request, "request");
}

Option Evaluator::evaluate(Place& place, Strategy strategy, const Lengths& lengths) {
  Option option{strategy, place.api,
                place.api ? question_.apis[*place.api].name : question_.self_hosted->model->name};
  if (strategy == Strategy::chunking) {
    option.chunking = choose_chunking(place, lengths.longest);
    if (!option.chunking->converges()) {
      option.obstacle = {"a chunk must be longer than its overlap, and twice its output",
                         std::numeric_limits<double>::max()};
      return option;
    }
  }
  Workload at_longest = lengths.request;
  at_longest.prompt = lengths.longest;
  at_longest.output = question_.longest_output;
  option.longest_call = plan_of(option, at_longest).longest();
  option.obstacle = place.host->obstacle(option.longest_call);
  at_longest.passes = 1;
  if (!option.obstacle) option.obstacle = place.host->lateness(plan_of(option, at_longest));
  option.run = place.host->run_of(option.longest_call);
  if (option.run) {
    option.memory = estimate_memory(*option.run, Detail::totals).total();
    if (option.obstacle) return option;  // a run that cannot start has no speed
  }

  const auto& groups = groups_of(place, lengths.scale == 1 ? kLengthGroups : kGroupsAtOtherLengths);
  Count requests = 0;
  for (const auto& group : groups) requests += group.count;
  for (const auto& [length, count, tier] : groups) {
    Workload request = lengths.request;
    request.prompt = scaled_length(length, lengths.scale);
    // Only the whole context is the text that the log found in the cache.
    const Plan plan =
        plan_of(option, tier != nullptr && strategy == Strategy::full ? as_logged(request, *tier)
                                                                      : request);
    Effort effort;
    for (const Plan::Calls& calls : plan.calls)
      effort.add(place.host->effort(calls.call), calls.thousandths, 1000);
    if (plan.embedded > Tokens())
      effort.add({.bill = bill_for(question_.embedding, {.input = plan.embedded}).total()}, 1, 1);
    option.effort.add(effort, count, requests);
    const double share = static_cast<double>(count) / static_cast<double>(requests);
    option.calls += plan.count() * share;
    option.index += plan.index.scaled(share);
  }
  add_dollars(option, question_, lengths.request.volume);
  return option;
}

std::vector<Option> Evaluator::options(double scale, std::optional<Volume> volume) {
  Lengths lengths{question_.request, scaled_length(question_.longest, scale), scale};
  lengths.request.volume = volume;
  std::vector<Option> all;
  for (Place& place : places_) {
    all.push_back(evaluate(place, place.full, lengths));
    if (!place.tries_the_rest) continue;
    // A strategy that would send the whole input anyway is no other option.
    if (choose_chunking(place, lengths.longest).size < lengths.longest)
      all.push_back(evaluate(place, Strategy::chunking, lengths));
    if (question_.retrieval.retrieved >= lengths.longest) continue;
    all.push_back(evaluate(place, Strategy::rag, lengths));
    all.push_back(evaluate(place, Strategy::self_route, lengths));
  }
  return all;
}

}  // namespace attncost
