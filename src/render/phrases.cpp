#include "attncost/render/phrases.hpp"

#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "attncost/core/wording.hpp"

namespace attncost {

std::string_view key_of(AttentionKind attention) {
  return attention == AttentionKind::flash ? "flash" : "standard";
}

std::string_view title_of(AttentionKind attention) {
  return attention == AttentionKind::flash ? "Flash" : "Standard";
}

std::string_view name_of(Origin origin) {
  static constexpr std::array<std::string_view, 8> kNames{"flag",    "scenario file", "model file",
                                                          "preset",  "class default", "family",
                                                          "derived", "default"};
  return kNames.at(static_cast<std::size_t>(origin));
}

std::string_view name_of(Bottleneck bottleneck) {
  static constexpr std::array<std::string_view, 3> kNames{"bandwidth", "compute", "fixed costs"};
  return kNames.at(static_cast<std::size_t>(bottleneck));
}

std::string name_of(const Term& term) {
  return term.is_gradient ? fmt::format("gradient of {}", term.name) : term.name;
}

std::string formula_of(const Term& term) {
  std::vector<std::string> parts;
  if (term.copies.value > 1)
    parts.push_back(fmt::format("{} {}", grouped(term.copies.value), term.copies.name));
  for (const Factor& factor : term.shape.factors())
    parts.push_back(fmt::format("{} {}", grouped(factor.value), factor.name));
  if (term.dtype != kByte)
    parts.push_back(fmt::format("{} B ({})", term.dtype.bytes_per_element(), term.dtype.name));
  return fmt::format("{}", fmt::join(parts, " x "));
}

void add_price_source(std::vector<Labelled>& facts, const Price& price) {
  const std::string source = fmt::format("{}, from {}", price.date, price.source);
  if (std::ranges::find(facts, source, &Labelled::text) == facts.end())
    facts.push_back({"Prices", source});
}

std::string gpus_phrase(const Gpu& gpu, Count count) {
  return fmt::format("{} x {}", grouped(count), gpu.title);
}

std::string run_phrase(const Scenario& scenario) {
  const std::string batch = scenario.batch > 1 ? grouped(scenario.batch) + " x " : "";
  const std::string length =
      scenario.output > Tokens()
          ? fmt::format("({} + {}) tokens", readable(scenario.prompt), readable(scenario.output))
          : counted(scenario.prompt.value(), "token");
  return fmt::format("{} at {}{}", scenario.model->name, batch, length);
}

}  // namespace attncost
