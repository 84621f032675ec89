#include "attncost/decide/recommend.hpp"

#include <algorithm>
#include <cmath>

#include "attncost/core/rental.hpp"
#include "attncost/decide/advice.hpp"
#include "attncost/decide/choice.hpp"
#include "attncost/decide/limits.hpp"

namespace attncost {
namespace {

constexpr double kFlipStride = 4;
constexpr int kFlipStrides = 4;
constexpr int kFlipHalvings = 6;

Count to_two_digits(double value) {
  const double unit = std::pow(10, std::max(std::floor(std::log10(value)) - 1, 0.0));
  return std::llround(std::round(value / unit) * unit);
}

class Adviser {
 public:
  explicit Adviser(const Question& question)
      : question_(question),
        evaluator_(question),
        standard_up_to_(standard_attention_limit(question)) {}

  Recommendation choose() {
    Recommendation result{question_, false, evaluator_.options(1, question_.request.volume),
                          standard_up_to_};
    result.is_feasible = rank_options(result.options, question_, standard_up_to_);
    return result;
  }

  std::vector<Flip> flips() {
    std::vector<Flip> found;
    const std::optional<Volume>& volume = question_.request.volume;
    for (const double stride : {1 / kFlipStride, kFlipStride}) {
      const double tokens = question_.request.prompt.as_double();
      add_flip(found, Flip::Along::tokens, tokens, stride,
               [&](double scale) { return answer(scale, volume); });
    }
    for (const double stride : {1 / kFlipStride, kFlipStride}) {
      if (!volume) break;
      add_flip(found, Flip::Along::requests_per_month, volume->a_month(), stride,
               [&](double scale) {
                 return answer(
                     1, Volume{std::llround(static_cast<double>(volume->requests_a_year) * scale)});
               });
    }
    return found;
  }

  // Each host's best option that does the task as the recommendation does.
  std::optional<BreakEven> break_even(const Recommendation& result) {
    const auto best_on = [&](bool api) {
      return std::ranges::find_if(result.options, [&](const Option& option) {
        const Strategy chosen = result.best().strategy;
        const bool is_alike =
            drops_context(chosen) ? option.strategy == chosen : !drops_context(option.strategy);
        return is_alike && !option.obstacle && option.per_request && option.api.has_value() == api;
      });
    };
    const auto api = best_on(true);
    const auto own = best_on(false);
    if (api == result.options.end() || own == result.options.end()) return std::nullopt;
    BreakEven point{*api, *own};
    if (*api->per_request > *own->marginal) {
      const Money gained = *api->per_request - own->effort.bill.value_or(Money());
      point.requests_per_month = std::llround(
          std::ceil(monthly_rent(*question_.self_hosted)->as_double() / gained.as_double()));
    }
    return point;
  }

 private:
  struct Answer {
    std::optional<Strategy> strategy;
    std::string host;
    bool operator==(const Answer&) const = default;
  };

  Answer answer(double scale, std::optional<Volume> volume) {
    std::vector<Option> options = evaluator_.options(scale, volume);
    if (!rank_options(options, question_, standard_up_to_)) return {};
    return {options.front().strategy, options.front().host};
  }

  // Strides away from `value` until the answer changes, and then halves the last stride.
  template <class AnswerAt>
  void add_flip(std::vector<Flip>& flips, Flip::Along along, double value, double stride,
                AnswerAt answer_at) {
    const Answer present = answer_at(1);
    double same = 1;
    for (int strides = 0; strides < kFlipStrides && value * same * stride >= 1;
         ++strides, same *= stride) {
      double other = same * stride;
      Answer there = answer_at(other);
      if (there == present) continue;
      for (int halvings = 0; halvings < kFlipHalvings; ++halvings) {
        const double middle = std::sqrt(same * other);
        const Answer between = answer_at(middle);
        (between == present ? same : other) = middle;
        if (between != present) there = between;
      }
      flips.push_back({along, stride > 1, to_two_digits(value * std::sqrt(same * other)),
                       there.strategy, there.host});
      if (along == Flip::Along::tokens && question_.longest > question_.request.prompt)
        flips.back().longest =
            to_two_digits(question_.longest.as_double() * std::sqrt(same * other));
      return;
    }
  }

  const Question& question_;
  Evaluator evaluator_;
  std::optional<Tokens> standard_up_to_;
};

// Each length is sent whole, to the recommended host.
std::vector<AccuracyStep> price_accuracy(const Recommendation& result) {
  std::vector<AccuracyStep> steps;
  Question cut = result.question;
  cut.lengths.clear();
  for (LoggedTiers& tiers : cut.logged_tiers) {
    Usage sum;
    for (const LoggedTier& tier : tiers) sum.add(tier.sum);
    tiers = {{.sum = sum}};
  }
  cut.budgets = {};
  for (const Accuracy& accuracy : result.question.accuracy) {
    cut.request.prompt = cut.longest = accuracy.tokens;
    AccuracyStep step{accuracy};
    for (const Option& option : Evaluator(cut).options(1, cut.request.volume)) {
      if (step.yearly || drops_context(option.strategy) || option.api != result.best().api ||
          option.obstacle || !option.monthly)
        continue;
      step.yearly = option.api ? *option.per_request * cut.request.volume->requests_a_year
                               : *option.monthly * 12;
    }
    if (!steps.empty() && step.yearly && steps.back().yearly &&
        accuracy.points > steps.back().accuracy.points) {
      step.per_point = (*step.yearly - *steps.back().yearly)
                           .scaled(1 / (accuracy.points - steps.back().accuracy.points));
    }
    steps.push_back(step);
  }
  return steps;
}

bool is_whole(const Option& option) { return option.run && !drops_context(option.strategy); }

// With every budget, and not only the GPU's memory.
bool holds_the_whole_context(Question question, const Remedy& remedy) {
  question.self_hosted = remedy.scenario;
  question.apis.clear();
  return std::ranges::any_of(
      Evaluator(question).options(1, question.request.volume),
      [](const Option& option) { return is_whole(option) && !option.obstacle; });
}

std::vector<Remedy> ways_to_the_whole_context(const Recommendation& result) {
  const auto nearest = std::ranges::find_if(result.options, is_whole);
  if (nearest == result.options.end() || nearest->run->is_hypothetical() || fits(*nearest->run))
    return {};
  std::vector<Remedy> remedies = remedies_for(*nearest->run, result.question.allows_flash);
  std::erase_if(remedies, [&](const Remedy& remedy) {
    return !remedy.fits || !holds_the_whole_context(result.question, remedy);
  });
  return remedies;
}

}  // namespace

Recommendation choose_strategy(const Question& question) { return Adviser(question).choose(); }

Recommendation recommend(const Question& question, Notes& notes) {
  Adviser adviser(question);
  Recommendation result = adviser.choose();
  result.break_even = adviser.break_even(result);
  result.ways_out = ways_to_the_whole_context(result);
  result.flips = adviser.flips();
  result.accuracy = price_accuracy(result);
  add_advice(result, notes);
  return result;
}

}  // namespace attncost
