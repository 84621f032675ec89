#include "attncost/decide/changes.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "attncost/core/wording.hpp"

namespace attncost {
namespace {

constexpr std::string_view kPriceOf = "price of ";
constexpr std::string_view kFilesOf = "files of ";

// FNV-1a, since std::hash may differ between the build that wrote a baseline and this one.
std::string digest(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 16777619U;
  return fmt::format("#{:08x}", hash);
}

std::string described(const Price& price) {
  const auto exact = [](const std::optional<Money>& rate) {
    return rate ? exact_dollars(*rate) : "";
  };
  std::string terms = fmt::format("{} {}", price.batch ? price.batch->millionths_paid : 0,
                                  price.cache.minimum.value());
  for (const auto& [from, rates] : price.tiers) {
    terms += fmt::format(";{} {} {} {} {} {}", from.value(), exact(rates.input),
                         exact(rates.output), exact(rates.cache_read), exact(rates.cache_write),
                         exact(rates.cache_write_hour));
  }
  const Rates& rates = price.tiers.front().rates;
  return fmt::format("{} in, {} out {}", readable(rates.input * 1'000'000),
                     readable(rates.output.value_or(Money()) * 1'000'000), digest(terms));
}

// A budget changes no figure.
bool is_budget(const std::string& name) {
  return name == "max-increase" || std::ranges::any_of(kFigures, [&](const FigureNames& names) {
           return name == names.budget;
         });
}

std::vector<Cause> changed_inputs(const Snapshot& before, const Snapshot& now) {
  std::map<std::string, Cause> all;
  for (const auto& [name, value] : before.inputs) all[name].before = value;
  for (const auto& [name, value] : now.inputs) all[name].after = value;
  std::vector<Cause> changed;
  for (const auto& [name, cause] : all) {
    if (cause.before != cause.after && !is_budget(name))
      changed.push_back({Cause::Kind::input, name, cause.before, cause.after});
  }
  return changed;
}

}  // namespace

std::map<std::string, std::string> basis_of(const Deployment& deployment,
                                            const std::vector<ResolvedInput>& model_inputs,
                                            const std::optional<TraceCost>& log) {
  std::map<std::string, std::string> basis;
  const auto add_price = [&](const Price& price) {
    if (price.source != kOwnRates) basis[std::string(kPriceOf) + price.name] = described(price);
  };
  std::ranges::for_each(deployment.apis, add_price);
  if (log) {
    for (const PricedCalls& calls : log->by_model) add_price(calls.price);
    const Traffic& traffic = *log->traffic;
    basis["log"] = fmt::format("{} of {} + {} tokens", counted(traffic.inputs.count(), "request"),
                               readable(traffic.inputs.sum()), readable(traffic.outputs.sum()));
  }
  if (!deployment.self_hosted) return basis;
  const Scenario& scenario = *deployment.self_hosted;
  if (scenario.gpu && !scenario.gpu->price_date.empty())
    basis[std::string(kPriceOf) + scenario.gpu->name] =
        readable(*scenario.gpu->hourly_price) + " an hour";
  std::string shape;
  for (const ResolvedInput& input : model_inputs) {
    if (input.origin == Origin::model_file)
      shape += fmt::format("{}={};", input.name, written(input.value));
  }
  if (!shape.empty()) basis[std::string(kFilesOf) + scenario.model->name] = digest(shape);
  return basis;
}

bool differ(const Amount& before, const Amount& after) {
  return std::abs(as_double(after) - as_double(before)) > as_double(before) * kReadBackError;
}

std::vector<Cause> causes_of_change(const Snapshot& before, const Snapshot& now,
                                    const std::string& earlier_version) {
  const auto moved = [&](const FigureNames& names) {
    const auto& [earlier, later] =
        std::pair(before.figures[names.figure], now.figures[names.figure]);
    return earlier && later && differ(*earlier, *later);
  };
  if (std::ranges::none_of(kFigures, moved)) return {};
  std::vector<Cause> causes = changed_inputs(before, now);
  for (const auto& [name, value] : now.basis) {
    const auto earlier = before.basis.find(name);
    if (earlier == before.basis.end() || earlier->second == value) continue;
    using enum Cause::Kind;
    causes.push_back({name.starts_with(kPriceOf)   ? price
                      : name.starts_with(kFilesOf) ? model
                                                   : Cause::Kind::log,
                      name, earlier->second, value});
  }
  if (causes.empty() || earlier_version != ATTNCOST_VERSION)
    causes.push_back({Cause::Kind::tool, "attncost", earlier_version, ATTNCOST_VERSION});
  return causes;
}

}  // namespace attncost
