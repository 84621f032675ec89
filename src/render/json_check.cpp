#include <array>

#include "attncost/render/describe_check.hpp"
#include "attncost/render/json_parts.hpp"

namespace attncost {
namespace {

JsonOut amount_json(const Amount& amount) {
  return std::visit([](auto held) { return json_of(held); }, amount);
}

void add_figures(JsonOut& out, const Figures& figures) {
  for (const FigureNames& names : kFigures) {
    // Beside an estimate or a bill, as in a review, those say it.
    if (const auto& amount = figures[names.figure])
      out[names.section].emplace(names.key, amount_json(*amount));
  }
}

JsonOut gate_json(const Gate& gate) {
  static constexpr std::array kLimits{"budget", "gpu", "window", "growth"};
  JsonOut out;
  out["figure"] = gate.figure ? names_of(*gate.figure).key : "tokens";
  out["against"] = kLimits.at(static_cast<std::size_t>(gate.kind));
  out["value"] = amount_json(gate.value);
  out["limit"] = amount_json(gate.limit);
  out["passed"] = gate.passes();
  if (gate.passes()) return out;
  out["overrun"] = amount_json(gate.overrun());
  out["would_pass"] = JsonOut::object();
  for (const Ceiling& ceiling : gate.would_pass) out["would_pass"][ceiling.setting] = ceiling.value;
  out["message"] = failure_of(gate);
  return out;
}

JsonOut cause_json(const Cause& cause) {
  static constexpr std::array kKinds{"input", "price", "model", "log", "tool"};
  return {{"kind", kKinds.at(static_cast<std::size_t>(cause.kind))},
          {"name", cause.name},
          {"before", cause.before},
          {"after", cause.after}};
}

}  // namespace

void add_check(JsonOut& out, const Check& check) {
  add_figures(out, check.now.figures);
  if (check.billed_batch) out["cost"]["batch"] = *check.billed_batch;
  out["basis"] = check.now.basis;
  out["passed"] = check.passes();
  out["checks"] = list_of(check.gates, gate_json);
  if (!check.before) return;
  add_figures(out["before"], *check.before);
  out["causes"] = list_of(check.causes, cause_json);
}

}  // namespace attncost
