#include "attncost/render/ci_formats.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "attncost/core/wording.hpp"
#include "attncost/render/describe_check.hpp"
#include "attncost/render/escape.hpp"
#include "attncost/render/markdown.hpp"

namespace attncost {
namespace {

// GitHub refuses a comment of more than 65,536 characters, and ours has four lists.
std::string cut_short(std::string lines, Count heading_lines) {
  constexpr Count kMostRows = 100;
  constexpr std::size_t kMostBytes = 15'000;
  std::size_t kept = 0;
  for (Count line = 0; line < heading_lines + kMostRows; ++line) {
    const std::size_t end = lines.find('\n', kept);
    if (end >= kMostBytes) break;
    kept = end + 1;
  }
  const auto left_out = std::ranges::count(std::string_view(lines).substr(kept), '\n');
  lines.resize(kept);
  return left_out == 0
             ? lines
             : fmt::format("{}\n{} more are in the JSON output.\n", lines, grouped(left_out));
}

// Those that failed come first, so that they are never the ones left out.
Table scenarios_table(const Report& report) {
  Table table{
      {{"Scenario", "Result", "Memory", "Memory change", "A request", "A month", "Cost change"}},
      "llrrrrr"};
  for (const bool passed : {false, true}) {
    for (const Report& part : report.parts) {
      const Check& check = *part.check;
      if (check.passes() != passed) continue;
      const Figures& now = check.now.figures;
      const auto value = [&](Figure figure) { return now[figure] ? readable(*now[figure]) : ""; };
      const auto change = [&](Figure figure) {
        const std::string whole = change_of(check, figure);
        return whole.substr(0, whole.find(" ("));
      };
      table.rows.push_back({part.scenario, passed ? "✅ ok" : "❌ failed", value(Figure::memory),
                            change(Figure::memory), value(Figure::per_request),
                            value(Figure::monthly),
                            change(now[Figure::monthly] ? Figure::monthly : Figure::per_request)});
    }
  }
  table.drop_empty_columns();
  return table;
}

std::string short_table(const Table& table) { return cut_short(markdown_table(table), 2); }

std::string short_list(const std::vector<Labelled>& facts) {
  return cut_short(markdown_list(facts), 0);
}

std::string scenario_title(const Report& part) {
  return part.scenario.empty() ? "flags" : part.scenario;
}

}  // namespace

std::string render_comment(const Report& report) {
  const Notes notes = notes_of_all(report);
  std::vector<Labelled> findings = findings_of(report);
  for (const std::string& warning : notes.warnings) findings.push_back({"Warning", warning});
  std::vector<Labelled> assumed;
  for (const std::string& assumption : notes.assumptions)
    assumed.push_back({"Assumed", assumption});
  // The tag lets a workflow find its earlier comment and replace it.
  return fmt::format(
      "<!-- attncost-check -->\n### attncost: {}\n\n{}\n{}\n<details><summary>Every "
      "check</summary>\n\n{}\n{}\n</details>\n",
      markdown_text(check_verdict(report).text), short_table(scenarios_table(report)),
      short_list(findings), short_table(gates_table(report)), short_list(assumed));
}

std::string render_junit(const Report& report) {
  std::string suites;
  Count tests = 0;
  Count failures = 0;
  for (const Report& part : report.parts) {
    const std::vector<Gate>& gates = part.check->gates;
    const Count failed = std::ranges::count_if(gates, std::not_fn(&Gate::passes));
    const std::string name = xml_text(scenario_title(part));
    suites += fmt::format("  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\">\n", name,
                          gates.size(), failed);
    for (const Gate& gate : gates) {
      suites +=
          fmt::format(R"(    <testcase classname="{}" name="{}")", name, xml_text(title_of(gate)));
      suites += gate.passes() ? "/>\n"
                              : fmt::format("><failure message=\"{0}\">{0}</failure></testcase>\n",
                                            xml_text(failure_of(gate)));
    }
    suites += "  </testsuite>\n";
    tests += std::ssize(gates);
    failures += failed;
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"attncost\" tests=\"{}\" "
      "failures=\"{}\">\n{}</testsuites>\n",
      tests, failures, suites);
}

std::string render_annotations(const Report& report) {
  const std::string file =
      report.file.empty() ? "" : fmt::format("file={},", annotation_text(report.file, true));
  std::string text;
  const auto annotate = [&](std::string_view level, std::string_view title,
                            std::string_view message) {
    text += fmt::format("::{} {}title=attncost {}::{}\n", level, file, annotation_text(title, true),
                        annotation_text(message, false));
  };
  for (const Labelled& finding : findings_of(report))
    annotate(finding.label == "Failed" ? "error" : "notice", finding.label, finding.text);
  for (const std::string& warning : notes_of_all(report).warnings)
    annotate("warning", "Warning", warning);
  return text + check_verdict(report).text + "\n";
}

}  // namespace attncost
