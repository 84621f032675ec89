#include "attncost/render/text.hpp"

#include <utility>

#include <fmt/format.h>

#include "attncost/render/describe_check.hpp"
#include "attncost/render/describe_cost.hpp"
#include "attncost/render/describe_estimate.hpp"
#include "attncost/render/describe_recommendation.hpp"
#include "attncost/render/text_cost.hpp"
#include "attncost/render/text_estimate.hpp"
#include "attncost/render/text_explain.hpp"
#include "attncost/render/text_verify.hpp"

namespace attncost {
namespace {

void write_listing(Page& page, const Listing& listing) {
  std::vector<Row> rows(1);
  std::string alignment(listing.columns.size(), 'l');
  for (const Listing::Column& column : listing.columns) rows.back().push_back(column.title);
  for (const auto& cells : listing.rows) {
    Row& row = rows.emplace_back();
    for (const Listing::Cell& cell : cells) {
      if (cell.value && !std::holds_alternative<std::string>(*cell.value))
        alignment[row.size()] = 'r';
      row.push_back(cell.text);
    }
  }
  page.gap();
  page.table(rows, alignment);
}

void write_recommendation(Page& page, const Recommendation& recommendation) {
  page.gap();
  page.table(options_table(recommendation));
  page.gap();
  if (!recommendation.accuracy.empty()) page.table(accuracy_table(recommendation));
  page.gap();
  page.facts(facts_of(recommendation));
}

void write_assumptions(Page& page, const Notes& notes) {
  std::string_view label = "Assumed";
  for (const std::string& assumption : notes.assumptions)
    page.labelled(std::exchange(label, ""), assumption);
}

void write_check(Page& page, const Report& report) {
  page.paragraph(check_verdict(report));
  const Notes notes = notes_of_all(report);
  for (const std::string& warning : notes.warnings) page.paragraph(warning, Tone::caution);
  page.gap();
  page.table(gates_table(report));
  const std::vector<Labelled> findings = findings_of(report);
  if (!findings.empty()) page.gap();
  page.facts(findings);
  if (report.parts.front().explain) write_assumptions(page, notes);
}

void write_result(Page& page, const Report& report) {
  if (report.recommendation) page.paragraph(verdict_of(*report.recommendation));
  if (report.estimate) page.paragraph(verdict_of(*report.estimate));
  if (report.cost) page.paragraph(verdict_of(*report.cost));
  if (report.trace_cost) page.paragraph(verdict_of(*report.trace_cost));
  if (report.verification) write_verdict(page, *report.verification);
  for (const std::string& warning : report.notes.warnings) page.paragraph(warning, Tone::caution);
  if (report.recommendation) write_recommendation(page, *report.recommendation);
  if (report.estimate) write_estimate(page, *report.estimate);
  if (report.trace_cache) write_trace_cache(page, *report.trace_cache);
  if (report.cost) write_cost(page, *report.cost);
  if (report.trace_cost) write_cost(page, *report.trace_cost);
  if (report.verification) write_verification(page, *report.verification);
  for (const Listing& listing : report.listings) write_listing(page, listing);
  write_assumptions(page, report.notes);
  if (report.explain) write_explanation(page, report);
}

}  // namespace

std::string render_text(const Report& report, bool colour) {
  Page page(colour);
  if (report.parts.empty()) {
    write_result(page, report);
  } else if (report.parts.front().check) {
    write_check(page, report);
  } else {
    for (const Report& part : report.parts) {
      page.gap();
      page.paragraph(fmt::format("== {} ==", part.scenario), Tone::strong);
      write_result(page, part);
    }
  }
  return page.text();
}

}  // namespace attncost
