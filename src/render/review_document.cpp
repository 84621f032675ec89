#include "attncost/render/review_document.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "attncost/core/wording.hpp"
#include "attncost/render/describe_check.hpp"
#include "attncost/render/describe_cost.hpp"
#include "attncost/render/describe_estimate.hpp"
#include "attncost/render/describe_recommendation.hpp"
#include "attncost/render/phrases.hpp"
#include "attncost/render/review_charts.hpp"

namespace attncost {
namespace {

Verdict decision_of(const Report& part) {
  if (part.recommendation) return verdict_of(*part.recommendation);
  if (part.cost) return verdict_of(*part.cost);
  return part.trace_cost ? verdict_of(*part.trace_cost) : verdict_of(*part.estimate);
}

std::string workload_phrase(const Question& question) {
  static constexpr std::array kTasks{
      "Every part of an input must see every other.",
      "The parts of an input can be read on their own.",
      "A question needs a few passages of its input.",
      "Most questions need a few passages, and some the whole input."};
  const Workload& request = question.request;
  return fmt::format(
      "The workload is {} of {} tokens{}{}, with {} tokens of output{}. {}",
      request.volume ? grouped(std::llround(request.volume->a_month())) + " inputs a month"
                     : "an input",
      readable(request.prompt),
      question.longest > request.prompt
          ? fmt::format(" on average and {} at most", readable(question.longest))
          : "",
      request.passes > 1 ? fmt::format(", each read in {} passes", request.passes) : "",
      readable(request.output), request.passes > 1 ? " a pass" : "",
      kTasks.at(static_cast<std::size_t>(question.task)));
}

std::string glossary_of(const Question& question) {
  std::string text =
      "Chunking reads an input in parts, RAG reads only passages that it retrieves, and Self-Route "
      "tries RAG before the whole input.";
  if (question.apis.size() == 1 && question.self_hosted) {
    text += fmt::format(R"( "API" is {}, and "own" is {} on rented GPUs.)",
                        question.apis.front().name, question.self_hosted->model->name);
  }
  return text;
}

// The sections for one scenario, in the order in which a review board asks.
class Chapter {
 public:
  Chapter(Document& document, const Report& part, std::size_t number, bool is_alone)
      : blocks_(document.blocks), part_(part), number_(number), level_(is_alone ? 2 : 3) {
    if (!is_alone) blocks_.emplace_back(Document::Heading{2, part.scenario});
    if (part.recommendation) advice_ = facts_of(*part.recommendation);
  }

  void write() {
    decision();
    if (part_.recommendation) alternatives(*part_.recommendation);
    budgets(*part_.check);
    if (part_.estimate) memory(*part_.estimate);
    if (!part_.review->volumes.empty()) break_even(*part_.recommendation);
    if (part_.recommendation) sensitivity(*part_.recommendation);
    risks();
    assumptions();
  }

 private:
  void heading(const char* text) { blocks_.emplace_back(Document::Heading{level_, text}); }
  void paragraph(std::string text) { blocks_.emplace_back(Document::Paragraph{std::move(text)}); }
  void picture(Document::Picture made) {
    if (level_ > 2) made.name = fmt::format("{}-{}", number_, made.name);
    blocks_.emplace_back(std::move(made));
  }
  void facts(std::vector<Labelled> all, std::initializer_list<std::string_view> labels) {
    std::erase_if(all, [&](const Labelled& fact) {
      return std::ranges::find(labels, fact.label) == labels.end();
    });
    if (!all.empty()) blocks_.emplace_back(Document::Facts{std::move(all)});
  }

  void decision() {
    blocks_.emplace_back(decision_of(part_));
    if (!part_.recommendation) return;
    const Option& best = part_.recommendation->best();
    std::vector<Labelled> figures;
    if (best.monthly) figures.push_back({"A month", readable(*best.monthly)});
    if (best.per_request) figures.push_back({"A request", readable(*best.per_request)});
    if (best.gpus) {
      const Count copies = *best.gpus / best.run->gpus();
      figures.push_back({copies > 1 ? fmt::format("GPUs, in {} copies", grouped(copies)) : "GPUs",
                         grouped(*best.gpus)});
    }
    if (best.memory) figures.push_back({"Memory on a GPU", readable(*best.memory)});
    if (!best.memory)
      figures.push_back({"Longest prompt", counted(best.longest_call.input.value(), "token")});
    if (part_.recommendation->is_feasible) blocks_.emplace_back(Document::KeyFigures{figures});
    paragraph(workload_phrase(part_.recommendation->question));
  }

  void alternatives(const Recommendation& recommendation) {
    if (recommendation.options.size() == 1) return;
    heading("Alternatives");
    paragraph(glossary_of(recommendation.question));
    blocks_.emplace_back(options_table(recommendation));
    if (std::ranges::count_if(recommendation.options, [](const Option& option) {
          return option.per_request.has_value();
        }) > 1)
      picture(strategy_chart(recommendation));
    facts(advice_, {"Attention", "Way out", "Advice"});
    if (!recommendation.accuracy.empty()) blocks_.emplace_back(accuracy_table(recommendation));
  }

  void budgets(const Check& check) {
    if (check.gates.empty()) return;
    heading("Budgets");
    const bool has_both =
        part_.recommendation && part_.estimate && !part_.recommendation->question.apis.empty();
    paragraph(
        fmt::format("These are for the scenario as it is written, with the whole context, as the "
                    "pull-request check sees it.{}",
                    has_both ? " Dollars here are the API's." : ""));
    blocks_.emplace_back(gates_table(check));
    std::vector<Labelled> failures;
    for (const Gate& gate : check.gates) {
      if (!gate.passes()) failures.push_back({"Failed", failure_of(gate)});
    }
    facts(failures, {"Failed"});
  }

  void memory(const Estimate& estimate) {
    heading("Memory");
    if (part_.recommendation) paragraph(verdict_of(estimate).text);
    picture(breakdown_chart(estimate));
    picture(length_chart(estimate, part_.review->memory));
    if (!estimate.remedies.empty()) blocks_.emplace_back(remedies_table(estimate.remedies));
    heading(estimate.latency && estimate.fit->fits ? "Capacity and latency" : "Capacity");
    blocks_.emplace_back(Document::Facts{facts_of(estimate)});
    if (estimate.launch_command) blocks_.emplace_back(Document::Command{*estimate.launch_command});
  }

  void break_even(const Recommendation& recommendation) {
    heading("Break-even");
    facts(advice_, {"Hosting"});
    picture(volume_chart(recommendation, part_.review->volumes));
  }

  void sensitivity(const Recommendation& recommendation) {
    heading("Sensitivity");
    Table table{
        {{"If", recommendation.question.request.volume ? "A month" : "A request", "Then use"}},
        "lrl"};
    for (const auto& [change, best] : part_.review->sensitivity) {
      const bool is_same = best && recommendation.is_feasible &&
                           option_phrase(*best) == option_phrase(recommendation.best());
      table.rows.push_back({change, best ? cost_cell(*best) : "",
                            !best     ? "nothing is feasible"
                            : is_same ? "the same"
                                      : option_phrase(*best)});
    }
    table.drop_empty_columns();
    blocks_.emplace_back(table);
    facts(advice_, {"Flips"});
  }

  void risks() {
    std::vector<std::string> items = part_.notes.warnings;
    if (!part_.check->passes())
      items.emplace_back("As it is written, the scenario fails a check under Budgets.");
    if (const auto& estimate = part_.estimate; estimate && estimate->latency) {
      items.push_back(
          fmt::format("Latency, and so the number of GPUs, is {}, not measured on this workload. "
                      "Run a load test before you rent.",
                      name_of(estimate->latency->confidence)));
    }
    if (!part_.estimate || part_.cost ||
        (part_.recommendation && !part_.recommendation->question.apis.empty())) {
      items.emplace_back(
          "Providers change their prices, and each counts tokens with its own tokenizer. Count a "
          "sample of your inputs with it.");
    }
    if (part_.recommendation && part_.recommendation->accuracy.empty())
      items.emplace_back(
          "Accuracy has not been measured: only memory, time and cost are compared.");
    if (items.empty()) return;
    heading("Risks");
    blocks_.emplace_back(Document::Bullets{items});
  }

  void assumptions() {
    heading("Assumptions and sources");
    if (!part_.notes.assumptions.empty())
      blocks_.emplace_back(Document::Bullets{part_.notes.assumptions});
    std::vector<Labelled> sources = advice_;
    if (part_.cost) add_price_source(sources, part_.cost->ranked.front().price);
    if (const auto& log = part_.trace_cost) {
      for (const PricedCalls& calls : log->repriced.empty() ? log->by_model : log->repriced)
        add_price_source(sources, calls.price);
    }
    if (part_.estimate && !part_.estimate->scenario.engine->checked_against.empty())
      sources.push_back(
          {"Engine", fmt::format("{}, checked against {}", part_.estimate->scenario.engine->name,
                                 part_.estimate->scenario.engine->checked_against)});
    for (const bool is_given : {true, false}) {
      std::vector<std::string> settings;
      for (const ResolvedInput& input : part_.inputs) {
        if (!is_given && input.name == "batch") continue;  // an assumption above says how many run
        if ((input.origin == Origin::flag || input.origin == Origin::scenario_file) == is_given)
          settings.push_back(fmt::format("{} {}", input.name, written(input.value)));
      }
      if (!settings.empty())
        sources.push_back(
            {is_given ? "Given" : "Defaults", fmt::format("{}", fmt::join(settings, "; "))});
    }
    facts(sources, {"Prices", "Engine", "Given", "Defaults"});
  }

  std::vector<Document::Block>& blocks_;
  const Report& part_;
  std::size_t number_;
  int level_;
  std::vector<Labelled> advice_;
};

}  // namespace

Document review_document(const Report& report) {
  const bool is_alone = report.parts.size() == 1;
  const std::string& subject = is_alone ? report.parts.front().scenario : report.file;
  Document document{subject.empty() ? "Architecture review" : "Architecture review: " + subject};
  if (!is_alone) {
    Table summary{{{"Scenario", "Decision", "Budgets"}}, "lll"};
    for (const Report& part : report.parts)
      summary.rows.push_back(
          {part.scenario, decision_of(part).text, part.check->passes() ? "ok" : "FAILED"});
    document.blocks.emplace_back(summary);
  }
  for (std::size_t at = 0; at < report.parts.size(); ++at)
    Chapter(document, report.parts[at], at + 1, is_alone).write();
  document.blocks.emplace_back(Document::Heading{2, "To make this report again"});
  document.blocks.emplace_back(Document::Paragraph{"With attncost " ATTNCOST_VERSION ":"});
  document.blocks.emplace_back(Document::Command{report.command});
  return document;
}

}  // namespace attncost
