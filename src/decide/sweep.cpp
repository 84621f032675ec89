#include "attncost/decide/sweep.hpp"

#include <algorithm>

#include "attncost/core/error.hpp"
#include "attncost/decide/check.hpp"
#include "attncost/decide/limits.hpp"
#include "attncost/decide/recommend.hpp"

namespace attncost {
namespace {

template <class Value>
Datum amount_or_none(const std::optional<Value>& value) {
  return value ? Datum(Amount(*value)) : Datum();
}

Datum word(std::string_view text) { return InputValue(std::string(text)); }

class Point {
 public:
  Point(const Deployment& deployment, const Question* question)
      : deployment_(deployment), measured_(measure(deployment)) {
    if (question == nullptr) return;
    const Recommendation result = choose_strategy(*question);
    is_infeasible_ = !result.is_feasible;
    if (result.is_feasible) best_ = result.best();
  }

  Datum at(Result column) {
    const Figures& figures = measured_.figures;
    switch (column) {
      case Result::memory:
        return amount_or_none(figures[Figure::memory]);
      case Result::confidence:
        return deployment_.self_hosted ? word(name_of(measured_.memory_confidence)) : Datum();
      case Result::fits:
        return gpu() != nullptr ? Datum(InputValue(!overflows())) : Datum();
      case Result::max_tokens:
        return gpu() != nullptr ? Datum(InputValue(fit().max_tokens.value())) : Datum();
      case Result::max_batch:
        return gpu() != nullptr ? Datum(InputValue(fit().max_batch)) : Datum();
      case Result::ttft:
        return overflows() ? Datum() : amount_or_none(figures[Figure::ttft]);
      case Result::tpot:
        return overflows() ? Datum() : amount_or_none(figures[Figure::tpot]);
      case Result::per_request:
        return cost(Figure::per_request);
      case Result::monthly:
        return cost(Figure::monthly);
      case Result::strategy:
        return best_ ? word(key_of(best_->strategy)) : Datum();
      case Result::host:
        return best_ ? word(best_->host) : Datum();
      case Result::strategy_per_request:
        return best_ ? amount_or_none(best_->per_request) : Datum();
      case Result::strategy_monthly:
        return best_ ? amount_or_none(best_->monthly) : Datum();
      case Result::passes:
        return InputValue(
            std::ranges::all_of(gates_of(deployment_, measured_, std::nullopt), &Gate::passes));
      case Result::note:
        break;
    }
    if (is_infeasible_) return word("nothing is feasible");
    const bool is_past = std::ranges::any_of(
        measured_.windows, [](const Window& window) { return window.call.is_passed(); });
    return is_past ? word("past the context window") : Datum();
  }

 private:
  [[nodiscard]] const Gpu* gpu() const {
    return deployment_.self_hosted ? deployment_.self_hosted->gpu.get() : nullptr;
  }
  // A run that cannot start has no speed and no rent.
  [[nodiscard]] bool overflows() const {
    return measured_.capacity && measured_.figures[Figure::memory] > Amount(*measured_.capacity);
  }
  [[nodiscard]] Datum cost(Figure figure) const {
    return overflows() && !deployment_.pays_an_api() ? Datum()
                                                     : amount_or_none(measured_.figures[figure]);
  }

  const Fit& fit() {
    if (fit_) return *fit_;
    const Scenario run = longest_run(deployment_);
    return fit_.emplace(fit_of(run, estimate_memory(run, Detail::totals)));
  }

  const Deployment& deployment_;
  Measurement measured_;
  std::optional<Fit> fit_;
  std::optional<Option> best_;
  bool is_infeasible_ = false;
};

}  // namespace

void work_out(std::span<SweepPoint> points, const std::vector<Result>& columns) {
  for (auto& [row, deployment, question, fault] : points) {
    const std::size_t settings = row.size();
    try {
      if (fault.empty()) {
        Point point(*deployment, question.get());
        for (const Result column : columns) row.push_back(point.at(column));
        continue;
      }
    } catch (const InputError& error) {
      fault = error.what();
    }
    row.resize(settings);
    row.resize(settings + columns.size() - 1);
    row.push_back(word(fault));
  }
}

}  // namespace attncost
