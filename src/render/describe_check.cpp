#include "attncost/render/describe_check.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include <unordered_set>

#include "attncost/core/wording.hpp"
#include "attncost/decide/changes.hpp"

namespace attncost {
namespace {

std::string remark_on(const Check& check, const Gate& gate) {
  if (check.billed_batch && (gate.figure == Figure::per_request || gate.figure == Figure::monthly))
    return fmt::format(" (at batch {})", *check.billed_batch);
  const bool is_latency = gate.figure == Figure::ttft || gate.figure == Figure::tpot;
  const bool is_assumed =
      is_latency ? check.latency_confidence == Confidence::assumed
                 : gate.figure == Figure::memory && check.memory_confidence == Confidence::assumed;
  return is_assumed ? " (assumed)" : "";
}

std::string capitalized(std::string text) {
  text.front() = static_cast<char>(std::toupper(text.front()));
  return text;
}

std::string lead_for(const Report& part) {
  return part.scenario.empty() ? "" : part.scenario + ": ";
}

void add_changes(std::vector<Labelled>& findings, const Report& part) {
  const Check& check = *part.check;
  for (const FigureNames& names : kFigures) {
    std::string change = change_of(check, names.figure);
    if (check.before &&
        (*check.before)[names.figure].has_value() != check.now.figures[names.figure].has_value()) {
      change =
          check.now.figures[names.figure] ? "is not in the baseline" : "is only in the baseline";
    }
    if (!change.empty())
      findings.push_back({"Changed", fmt::format("{}{} {}", lead_for(part), names.title, change)});
  }
  for (const Cause& cause : check.causes)
    findings.push_back({"Because", lead_for(part) + cause_phrase(cause)});
}

}  // namespace

Verdict check_verdict(const Report& report) {
  Count gates = 0;
  Count failures = 0;
  for (const Report& part : report.parts) {
    gates += std::ssize(part.check->gates);
    failures += std::ranges::count_if(part.check->gates, std::not_fn(&Gate::passes));
  }
  const std::string where =
      report.parts.size() > 1 ? " in " + counted(std::ssize(report.parts), "scenario") : "";
  if (failures == 0)
    return {fmt::format("Passed: {}{}.", counted(gates, "check"), where), Tone::good};
  return {fmt::format("Failed: {} of {}{}.", grouped(failures), counted(gates, "check"), where),
          Tone::bad};
}

std::string title_of(const Gate& gate) {
  switch (gate.kind) {
    case Gate::Limit::gpu:
      return "Fits the GPU";
    case Gate::Limit::window:
      return capitalized(gate.subject);
    case Gate::Limit::growth:
      return fmt::format("{}, growth", names_of(*gate.figure).title);
    default:
      return names_of(*gate.figure).title;
  }
}

std::string failure_of(const Gate& gate) {
  const std::string limit = readable(gate.limit);
  std::string over = fmt::format("the budget of {}", limit);
  if (gate.kind == Gate::Limit::growth)
    over = fmt::format("the {} that max-increase allows", limit);
  if (gate.kind == Gate::Limit::gpu) over = fmt::format("the {} of the {}", limit, gate.subject);
  if (gate.kind == Gate::Limit::window) over = fmt::format("the {}, {}", gate.subject, limit);
  std::vector<std::string> ceilings;
  for (const Ceiling& ceiling : gate.would_pass)
    ceilings.push_back(fmt::format("{} {}", ceiling.setting, grouped(ceiling.value)));
  return fmt::format(
      "{} is {}, {} over {}. {}", gate.figure ? names_of(*gate.figure).title : "The longest call",
      readable(gate.value), readable(gate.overrun()), over,
      ceilings.empty() ? "No one setting can be lowered to pass."
                       : fmt::format("It would pass at {}.", listed(ceilings, "or")));
}

Table gates_table(const Check& check) {
  Table table{{{"Check", "Value", "Limit", "Result"}}, "lrrl"};
  for (const Gate& gate : check.gates) {
    const auto cell = [](const Amount& amount) {
      return std::holds_alternative<Tokens>(amount) ? readable(std::get<Tokens>(amount))
                                                    : readable(amount);
    };
    table.rows.push_back({title_of(gate), cell(gate.value), cell(gate.limit),
                          (gate.passes() ? "ok" : "FAILED") + remark_on(check, gate)});
  }
  return table;
}

Table gates_table(const Report& report) {
  Table all{{{"Scenario", "Check", "Value", "Limit", "Result"}}, "llrrl"};
  for (const Report& part : report.parts) {
    Table own = gates_table(*part.check);
    for (std::size_t at = 1; at < own.rows.size(); ++at) {
      own.rows[at].insert(own.rows[at].begin(), at == 1 ? part.scenario : "");
      all.rows.push_back(std::move(own.rows[at]));
    }
  }
  if (all.rows.size() > 1) all.drop_empty_columns();
  return all;
}

std::string change_of(const Check& check, Figure figure) {
  const std::optional<Amount>& now = check.now.figures[figure];
  if (!check.before || !(*check.before)[figure] || !now || !differ(*(*check.before)[figure], *now))
    return "";
  const Amount& before = *(*check.before)[figure];
  const char sign = *now > before ? '+' : '-';
  const Amount step = distance(*now, before);
  const std::string share =
      as_double(before) > 0
          ? fmt::format("{}{}, ", sign, percent(as_double(step) / as_double(before)))
          : "";
  return fmt::format("{}{} ({}from {} to {})", sign, readable(step), share, readable(before),
                     readable(*now));
}

std::string cause_phrase(const Cause& cause) {
  const auto shown = [](const std::string& value) { return value.empty() ? "not set" : value; };
  const std::string step = fmt::format("from {} to {}", shown(cause.before), shown(cause.after));
  switch (cause.kind) {
    case Cause::Kind::input:
      return fmt::format("your change: {} {}", cause.name, step);
    case Cause::Kind::price:
      return fmt::format("a price update: the {} {}", cause.name, step);
    case Cause::Kind::model:
      return fmt::format("the {} have changed", cause.name);
    case Cause::Kind::log:
      return fmt::format("the log has changed, {}", step);
    default:
      return cause.before == cause.after
                 ? "no setting or price: attncost's formulas, a preset or a checkpoint"
                 : "a tool update: attncost " + step;
  }
}

std::vector<Labelled> findings_of(const Report& report) {
  std::vector<Labelled> findings;
  for (const Report& part : report.parts) {
    for (const Gate& gate : part.check->gates) {
      if (!gate.passes()) findings.push_back({"Failed", lead_for(part) + failure_of(gate)});
    }
  }
  if (!report.comparison) return findings;
  const std::size_t failures = findings.size();
  for (const Report& part : report.parts) add_changes(findings, part);
  for (const std::string& name : report.comparison->added) findings.push_back({"Added", name});
  for (const std::string& name : report.comparison->removed) findings.push_back({"Removed", name});
  if (findings.size() == failures)
    findings.push_back({"Baseline", "no figure has changed since " + report.comparison->baseline});
  return findings;
}

Notes notes_of_all(const Report& report) {
  Notes notes;
  // Each of many scenarios can have a note of its own, which Notes would search for one by one.
  std::unordered_set<std::string_view> seen;
  for (const Report& part : report.parts) {
    for (const auto list : {&Notes::warnings, &Notes::assumptions}) {
      std::ranges::copy_if(part.notes.*list, std::back_inserter(notes.*list),
                           [&](const std::string& text) { return seen.insert(text).second; });
    }
  }
  return notes;
}

}  // namespace attncost
