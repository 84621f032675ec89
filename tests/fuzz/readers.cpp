// libFuzzer's entry points. A refusal is a correct outcome; any other exception is a fault.
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "attncost/cli/scenarios.hpp"
#include "attncost/core/error.hpp"
#include "attncost/load/axis.hpp"
#include "attncost/load/baseline.hpp"
#include "attncost/load/files.hpp"
#include "attncost/load/quantity.hpp"
#include "attncost/load/workload.hpp"
#include "attncost/render/json.hpp"
#include "attncost/render/text.hpp"

namespace attncost {
namespace {

namespace fs = std::filesystem;

struct Scratch {
  fs::path folder = fs::temp_directory_path() / fmt::format("attncost-fuzz-{}", getpid());
  Scratch() { fs::create_directories(folder); }
  ~Scratch() { fs::remove_all(folder); }
};

// Returns the file's path. The hole behind the bytes is for a header's tensors to lie in.
std::string save(const char* name, std::string_view bytes, std::uintmax_t hole = 0) {
  static const Scratch kScratch;
  const fs::path path = kScratch.folder / name;
  std::ofstream(path, std::ios::binary) << bytes;
  if (hole > 0) fs::resize_file(path, bytes.size() + hole);
  return path;
}
constexpr std::uintmax_t kTebibyte = std::uintmax_t{1} << 40;

using Flags = std::initializer_list<std::pair<std::string, std::string>>;
Settings settings_of(Flags flags) {
  Settings settings;
  for (const auto& [name, value] : flags) settings.give({name, {value}, "--" + name});
  return settings;
}

// The built-in prices are parsed once, and not for each input.
Sources& shared_sources() {
  static Sources sources;
  return sources;
}

void render(const Report& report) {
  render_json(report);
  render_text(report, false);
}

// Each input tries one engine, and only some go on to the searches and the output, which are slow.
void size_model(const std::string& path, std::size_t variant) {
  constexpr std::array kEngines{"transformers", "ideal", "vllm", "llama.cpp", "transformers"};
  const std::size_t engine = variant % kEngines.size();
  Settings settings = settings_of(
      {{"model", path}, {"tokens", "4096"}, {"gpu", "h100"}, {"engine", kEngines.at(engine)}});
  if (engine + 1 == kEngines.size()) settings.give({"train", {"true"}, "--train"});
  const Scenario scenario = ScenarioLoader().load(settings).scenario;
  estimate_memory(scenario, Detail::terms);
  if (variant % 7 != 0) return;
  Report report{.explain = true};
  add_estimate(report, scenario);
  render(report);
}

void fuzz_quantity(std::string_view text) {
  parse_count(text);
  parse_size(text);
  parse_money(text);
  parse_seconds(text);
  parse_ratio(text);
  const Axis axis({"tokens", {std::string(text)}, "--tokens"});
  if (axis.at(0).empty() || axis.at(axis.size() - 1).empty()) std::abort();
}

void fuzz_config(std::string_view text) { size_model(save("model.json", text), text.size()); }

// An input that starts with a brace is a header alone, and is given its length.
void fuzz_safetensors(std::string_view bytes) {
  save("config.json", R"({"model_type": "llama", "num_hidden_layers": 2, "hidden_size": 64,
      "num_attention_heads": 4, "intermediate_size": 128, "vocab_size": 100})");
  std::string file;
  for (int shift = 0; bytes.starts_with('{') && shift < 64; shift += 8)
    file += static_cast<char>(bytes.size() >> shift);
  size_model(save("model.safetensors", file.append(bytes), bytes.starts_with('{') ? kTebibyte : 0),
             bytes.size());
}

void fuzz_gguf(std::string_view bytes) {
  // Zeros would read as millions of empty strings, up to the limit on a header's size.
  size_model(save("model.gguf", std::string(bytes).append(16, '\xff'), kTebibyte), bytes.size());
}

void fuzz_prices(std::string_view text) {
  const Json file = Json::parse(text, "prices.json", RepeatedKeys::last_wins);
  const auto models = file.find("models").value_or(file).members();
  const PriceBook book(save("prices.json", text));
  if (models.empty()) return;
  Settings settings = settings_of({{"api", models[text.size() % models.size()].first},
                                   {"tokens", "300k"},
                                   {"output-tokens", "500"},
                                   {"passes", "3"},
                                   {"cache", text.size() % 2 == 0 ? "true" : "false"},
                                   {"batch-api", text.size() % 3 == 0 ? "true" : "false"},
                                   {"requests-per-day", "1000"}});
  Report report;
  const std::vector<Price> prices = load_prices(settings, book);
  report.cost = cost_of(prices, load_workload(settings), report.notes);
  render(report);
}

void fuzz_trace(std::string_view text) {
  Settings settings = settings_of(
      {{"trace", save("log", text)}, {"skip-bad-rows", text.size() % 2 == 0 ? "true" : "false"}});
  if (text.size() % 3 != 0) settings.give({"api", {"claude-sonnet-4-6"}, "--api"});
  Report report;
  add_cost(report, settings, shared_sources());
  render(report);
}

void fuzz_scenarios(std::string_view text) {
  const Command command{};
  Invocation invocation{.command = &command, .operands = {save("attncost.json", text)}};
  for (auto& [name, settings] : scenarios_of(invocation)) {
    // A made-up name must not reach the Hub, nor a made-up path the disk.
    if (settings.has("model")) settings.change("model", "mistral7b");
    for (const char* file : {"trace", "prices", "accuracy"}) settings.remove(file);
    Sources& sources = shared_sources();
    sources.scenarios = {};
    Report report{.scenario = name};
    if (settings.has("task")) {
      Notes notes;
      report.recommendation = recommend(read_question(report, settings, sources, nullptr), notes);
    } else {
      report.check = check(read_deployment(report, settings, sources, nullptr), std::nullopt);
    }
    render(report);
  }
}

void fuzz_baseline(std::string_view text) {
  Settings settings = settings_of(
      {{"api", "gpt-4o"}, {"tokens", "47k"}, {"output-tokens", "500"}, {"requests-per-day", "9"}});
  for (const auto& [name, before] : read_baseline(save("baseline.json", text)).scenarios) {
    Report report{.scenario = name};
    report.check = check(read_deployment(report, settings, shared_sources(), nullptr),
                         Growth{before.figures, 0.1});
    report.check->before = before.figures;
    render(report);
  }
}

using Reader = void (*)(std::string_view);
constexpr auto kReaders = std::to_array<Choice<Reader>>({{"quantity", fuzz_quantity},
                                                         {"config", fuzz_config},
                                                         {"safetensors", fuzz_safetensors},
                                                         {"gguf", fuzz_gguf},
                                                         {"prices", fuzz_prices},
                                                         {"trace", fuzz_trace},
                                                         {"scenarios", fuzz_scenarios},
                                                         {"baseline", fuzz_baseline}});

Reader chosen_reader() {
  const std::string name = environment("ATTNCOST_READER").value_or("");
  const auto* found = std::ranges::find(kReaders, name, &Choice<Reader>::name);
  if (found != kReaders.end()) return found->value;
  fmt::print(stderr, "Set ATTNCOST_READER to one of:");
  for (const auto& reader : kReaders) fmt::print(stderr, " {}", reader.name);
  fmt::print(stderr, "\n");
  std::_Exit(2);
}

}  // namespace
}  // namespace attncost

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const attncost::Reader kReader = attncost::chosen_reader();
  try {
    kReader({data, size});
  } catch (const attncost::InputError& error) {
    attncost::render_json_error(error.what(), 2);
  }
  return 0;
}
