#include "attncost/load/question.hpp"

#include <array>

#include "attncost/core/error.hpp"
#include "attncost/load/deployment.hpp"
#include "attncost/load/quality.hpp"
#include "attncost/load/workload.hpp"

namespace attncost {
namespace {

constexpr std::array<Choice<Task>, 4> kTasks{{{"whole", Task::whole},
                                              {"extract", Task::extract},
                                              {"lookup", Task::lookup},
                                              {"mixed", Task::mixed}}};

constexpr Count kDefaultRetrieved = 8000;
constexpr Count kDefaultInstructions = 200;
constexpr Count kDefaultEmbeddingSize = 1536;
// GPT-4o sent 43% of questions on to the full context in Li et al. 2024 (arXiv:2407.16833).
constexpr double kDefaultRouteShare = 0.43;
constexpr double kDefaultLeastSaving = 0.25;

void read_self_hosting(Settings& settings, Question& question) {
  const Scenario& scenario = *question.self_hosted;
  question.allows_flash = !settings.flag("no-flash") && scenario.attention == AttentionKind::flash;
  if (!question.allows_flash && scenario.engine->is<VllmRuntime>())
    settings.fail("no-flash", "vLLM always uses Flash; use --engine transformers");
  question.utilization = load_utilization(settings);
  const bool is_priced = scenario.gpu->hourly_price && scenario.gpu->bytes_per_second &&
                         scenario.gpu->flops_16_bit && scenario.device == Device::cuda;
  if (!is_priced &&
      (!question.apis.empty() || question.budgets.monthly || question.budgets.per_request)) {
    settings.fail("gpu", scenario.gpu->hourly_price
                             ? "its speed is not known, so it cannot be priced; name a card from "
                               "`attncost list gpus`"
                             : "has no rental price to compare; add --gpu-hour-usd");
  }
}

void read_strategies(Settings& settings, const PriceBook& book, Question& question) {
  question.chunk_size = settings.tokens("chunk-tokens", 2);
  question.chunk_overlap = settings.tokens("chunk-overlap", 0);
  question.chunk_summary = settings.tokens("chunk-output-tokens", 1);
  question.chunk_instructions =
      Tokens(settings.count("instruction-tokens", {0, kMaxTokens}, kDefaultInstructions));
  question.retrieval = {
      Tokens(settings.count("relevant-tokens", {1, kMaxTokens}, kDefaultRetrieved)),
      settings.count("requests-per-document", {1, kMaxTokens}, 1),
      settings.count("embedding-size", {1, kMaxBatch}, kDefaultEmbeddingSize),
      settings.share_or("route-share", 0, kDefaultRouteShare)};
  question.embedding = book.find(settings.text("embedding-api").value_or("text-embedding-3-small"));
  settings.resolve("embedding-api", question.embedding.name);
  question.least_saving = settings.share_or("min-saving", 0, kDefaultLeastSaving);
}

}  // namespace

Question load_question(Settings& settings, const PriceBook& book,
                       std::optional<Scenario> self_hosted, const Traffic* traffic) {
  Question question{{.self_hosted = std::move(self_hosted),
                     .apis = load_prices(settings, book),
                     .request = load_request(settings)}};
  if (question.apis.empty() && !question.self_hosted)
    refuse("name an API with --api, a model to host with --model, or both");
  if (settings.has("turns"))
    settings.fail("turns",
                  "conversations are not compared by strategy; `attncost cost` prices them");
  if (traffic != nullptr) {
    question.lengths = traffic->inputs.buckets();
    question.logged_tiers = traffic->tiers;
  }
  if (states_output(settings)) {
    for (LoggedTiers& tiers : question.logged_tiers) {
      for (LoggedTier& tier : tiers) tier.output_scale = 1;
    }
  }
  read_longest_and_budgets(settings, traffic, question);
  question.task = settings.choice<Task>("task", kTasks, Task::whole);
  if (question.budgets.monthly && !question.request.volume)
    settings.fail("max-monthly-usd", "needs --requests-per-month");

  std::vector<std::string> models;
  for (const Price& api : question.apis) models.push_back(api.name);
  if (!question.apis.empty()) {
    question.allows_batch = settings.flag("batch-api");
    question.allows_cache = !settings.has("cache") || settings.flag("cache");
    if (settings.flag("cache")) question.request.cache_lifetime = load_cache_lifetime(settings);
  }
  if (question.self_hosted) {
    read_self_hosting(settings, question);
    models.push_back(question.self_hosted->model->name);
  }
  read_strategies(settings, book, question);
  question.effective_contexts = effective_contexts_of(models);
  if (const auto file = settings.path("accuracy")) {
    if (!question.request.volume)
      settings.fail("accuracy", "needs --requests-per-month, to give dollars a year");
    question.accuracy = read_accuracy(*file);
  }
  return question;
}

}  // namespace attncost
