#include "attncost/decide/check.hpp"

#include <fmt/ranges.h>

#include "attncost/core/error.hpp"
#include "attncost/core/latency.hpp"
#include "attncost/core/search.hpp"

namespace attncost {
namespace {

Amount grown(const Amount& amount, double share) {
  const double ratio = (1 + share) * (1 + kReadBackError);
  return std::visit(
      [&]<class Held>(Held held) -> Amount {
        if constexpr (std::is_same_v<Held, double>)
          return held * ratio;
        else
          return held.scaled(ratio);
      },
      amount);
}

const char* what_it_needs(const Deployment& deployment, Figure figure) {
  const bool is_latency = figure == Figure::ttft || figure == Figure::tpot;
  if (const auto& run = deployment.self_hosted;
      run && !runs_wholly_on_gpus(*run) && (is_latency || !deployment.pays_an_api()))
    return "every layer on the GPU, since the host's speed is not known";
  if (is_latency) return "inference on a --gpu whose speed is known; see `attncost list gpus`";
  if (deployment.pays_an_api()) return "--requests-per-month";
  return "--api, or a --gpu whose speed and price (--gpu-hour-usd) are known";
}

void cut_inputs(Deployment& varied, Count tokens) {
  const Tokens ceiling(tokens);
  varied.longest = ceiling;
  varied.longest_stated = std::min(varied.longest_stated, ceiling);
  varied.request.prompt = std::min(varied.request.prompt, ceiling);
  if (varied.longest_logged <= ceiling) return;
  // Any row may now be among the longest.
  varied.longest_logged = ceiling;
  varied.longest_output = varied.most_output;
  if (!varied.logged) return;
  for (auto& [price, tightest] : varied.logged->apis) {
    const auto cut = tightest_limit(price, {.input = ceiling, .output = varied.most_output});
    if (tightest && cut && cut->share() < tightest->share()) tightest = cut;
  }
}

// Finds how far each setting must come down for one gate to pass.
class CeilingSearch {
 public:
  CeilingSearch(const Deployment& deployment, const std::optional<Growth>& growth,
                const std::vector<Gate>& gates, std::size_t gate)
      : deployment_(deployment), growth_(growth), gates_(gates), gate_(gate) {}

  std::vector<Ceiling> find(const std::optional<Figure>& figure) {
    const Workload& request = deployment_.request;
    const bool is_cost = figure == Figure::per_request || figure == Figure::monthly;
    // Cached tokens are part of the input, so it cannot be shorter than they are.
    const Count shortest = std::max<Count>((request.cache_read + request.cache_write).value(), 1);
    if (is_cost && !deployment_.logged) {
      lower(
          "tokens", request.prompt.value(),
          [](Deployment& varied, Count tokens) { varied.request.prompt = Tokens(tokens); },
          shortest);
    }
    if (figure == Figure::monthly && request.volume && request.volume->is_daily) {
      lower("requests-per-day", request.volume->requests_a_year / 365,
            [](Deployment& varied, Count requests) {
              varied.request.volume = Volume::daily(requests);
            });
    } else if (figure == Figure::monthly && request.volume) {
      lower("requests-per-month", ceil_div(request.volume->requests_a_year, 12),
            [](Deployment& varied, Count requests) {
              varied.request.volume = Volume::monthly(requests);
            });
    }
    if (is_cost) return found_;
    const std::optional<Count> longest =
        most_that_passes(deployment_.longest.value(), cut_inputs, shortest);
    if (longest) found_.push_back({lengths_above(Tokens(*longest)), *longest});
    if (figure)
      lower("batch", deployment_.self_hosted->batch,
            [](Deployment& varied, Count batch) { varied.self_hosted->batch = batch; });
    return found_;
  }

 private:
  using Setter = void (*)(Deployment&, Count);

  void lower(const char* setting, Count present, Setter set, Count least = 1) {
    if (const std::optional<Count> most = most_that_passes(present, set, least))
      found_.push_back({setting, *most});
  }

  [[nodiscard]] std::optional<Count> most_that_passes(Count present, Setter set,
                                                      Count least) const {
    const auto at = [&](Count value) {
      Deployment varied = deployment_;
      set(varied, value);
      return gates_of(varied, measure(varied), growth_);
    };
    const Count most = largest_where(
        present - 1, [&](Count value) { return value < least || at(value).at(gate_).passes(); });
    return most < least || breaks_another(at(most)) ? std::nullopt : std::optional(most);
  }

  // All of them must come down.
  [[nodiscard]] std::string lengths_above(Tokens ceiling) const {
    std::vector<std::string_view> names;
    if (deployment_.longest_logged > ceiling)
      names.emplace_back("longest-logged-input");
    else if (deployment_.request.prompt > ceiling)
      names.emplace_back("tokens");
    if (deployment_.longest_stated > ceiling) names.emplace_back("max-tokens");
    return fmt::format("{}", fmt::join(names, "-and-"));
  }

  // A smaller batch, for one, can need more GPUs than the month's budget rents.
  [[nodiscard]] bool breaks_another(const std::vector<Gate>& varied) const {
    const auto keeps_passing = [](const Gate& before, const Gate& after) {
      return after.passes() || !before.passes();
    };
    return !std::ranges::equal(gates_, varied, keeps_passing);
  }

  const Deployment& deployment_;
  const std::optional<Growth>& growth_;
  const std::vector<Gate>& gates_;
  std::size_t gate_;
  std::vector<Ceiling> found_;
};

}  // namespace

std::vector<Gate> gates_of(const Deployment& deployment, const Measurement& measured,
                           const std::optional<Growth>& growth) {
  using Limit = Gate::Limit;
  std::vector<Gate> gates;
  const Figures budgets = figures_of(deployment.budgets);
  for (const FigureNames& names : kFigures) {
    const Figure figure = names.figure;
    const std::optional<Amount>& value = measured.figures[figure];
    if (budgets[figure] && !value)
      refuse("--{} needs {}", names.budget, what_it_needs(deployment, figure));
    if (budgets[figure]) gates.push_back({Limit::budget, figure, "", *value, *budgets[figure]});
    if (growth && value && growth->before[figure])
      gates.push_back(
          {Limit::growth, figure, "", *value, grown(*growth->before[figure], growth->share)});
  }
  if (measured.capacity) {
    gates.push_back({Limit::gpu, Figure::memory, deployment.self_hosted->gpu->title,
                     *measured.figures[Figure::memory], *measured.capacity});
  }
  for (const Window& window : measured.windows)
    gates.push_back({Limit::window, std::nullopt,
                     fmt::format("{} of {}", window.call.name, window.host), window.call.used,
                     window.call.limit});
  return gates;
}

Check ungated(const Measurement& measured) {
  return {{measured.figures},
          measured.memory_confidence,
          measured.latency_confidence,
          measured.billed_batch};
}

Check check(const Deployment& deployment, const std::optional<Growth>& growth) {
  const Measurement measured = measure(deployment);
  Check result = ungated(measured);
  result.gates = gates_of(deployment, measured, growth);
  for (std::size_t at = 0; at < result.gates.size(); ++at) {
    Gate& gate = result.gates[at];
    if (!gate.passes())
      gate.would_pass = CeilingSearch(deployment, growth, result.gates, at).find(gate.figure);
  }
  return result;
}

}  // namespace attncost
