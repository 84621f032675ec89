#include "attncost/cli/scenarios.hpp"

#include <algorithm>
#include <set>

#include "attncost/core/error.hpp"
#include "attncost/load/files.hpp"
#include "attncost/load/names.hpp"
#include "attncost/load/workload.hpp"

namespace attncost {
namespace {

std::vector<Choice<std::string_view>> file_keys() {
  std::vector<Choice<std::string_view>> keys;
  for (const SettingSpec& spec : setting_table()) {
    if (!belongs_in_files(spec.group)) continue;
    keys.push_back({spec.name, spec.name});
    if (!spec.alias.empty()) keys.push_back({spec.alias, spec.name});
  }
  return keys;
}

// One file serves every command, so it holds keys for which this one has no use.
bool is_for_others(const Command& command, const SettingSpec& spec) {
  return !command.takes(spec.group) || spec.group == Group::workload || spec.name == "max-tokens";
}

void excuse_others_keys(const Command& command, Settings& settings) {
  for (const GivenSetting& setting : settings.all_given()) {
    if (is_for_others(command, spec_of(setting.name))) settings.excuse(setting.name);
  }
}

// A default need not suit every scenario, but one that suits none is a slip.
void warn_of_idle_defaults(const Command& command, const std::vector<NamedSettings>& scenarios,
                           Notes& notes) {
  std::set<std::string> idle;
  for (const auto& [name, settings] : scenarios) {
    for (const GivenSetting& setting : settings.all_given()) {
      if (setting.origin == Origin::scenario_file && !is_for_others(command, spec_of(setting.name)))
        idle.insert(setting.name);
    }
  }
  for (const auto& [name, settings] : scenarios) {
    for (const ResolvedInput& input : settings.resolved()) idle.erase(input.name);
  }
  for (const std::string& name : idle)
    notes.warn(
        fmt::format("The default {} has no effect on any scenario{}.", name, reason_unused(name)));
}

void keep_chosen(std::vector<NamedSettings>& scenarios, Settings& flags) {
  const std::optional<std::string> chosen = flags.text("scenario");
  if (!chosen) return;
  std::vector<std::string> names;
  for (const NamedSettings& scenario : scenarios) names.push_back(scenario.name);
  if (std::ranges::find(names, *chosen) == names.end())
    flags.fail("scenario",
               fmt::format("the file has no \"{}\".{}", *chosen, did_you_mean(*chosen, names)));
  std::erase_if(scenarios, [&](const NamedSettings& scenario) { return scenario.name != *chosen; });
}

// A sweep parts a value at its commas, and other commands do not.
std::vector<std::filesystem::path> paths_in(const GivenSetting& setting) {
  std::vector<std::filesystem::path> paths;
  for (const std::string& value : setting.values) {
    paths.push_back(setting.folder / trimmed(value));
    for (const std::string_view item : comma_separated(value))
      paths.push_back(setting.folder / item);
  }
  return paths;
}

bool is_checkpoint_file(const std::filesystem::path& file) {
  const std::string name = file.string();
  return name == "config.json" || name == "hf_quant_config.json" || name.ends_with(".index.json") ||
         name.ends_with(".safetensors") || name.ends_with(".gguf");
}

void protect_inputs(const Invocation& invocation, const std::vector<NamedSettings>& scenarios) {
  const auto protect = [&](const std::filesystem::path& input) {
    std::error_code missing;
    if (std::filesystem::is_regular_file(input, missing) &&
        std::filesystem::equivalent(input, *invocation.output, missing)) {
      refuse("--output: {} is one of the inputs, and would be replaced; name another file",
             invocation.output->string());
    }
  };
  std::ranges::for_each(invocation.operands, protect);
  const auto protect_named = [&](const Settings& settings) {
    for (const char* name : {"model", "prices", "trace", "accuracy", "baseline"}) {
      const GivenSetting* setting = settings.given(name);
      if (setting == nullptr) continue;
      std::ranges::for_each(paths_in(*setting), protect);
    }
  };
  protect_named(invocation.settings);
  for (const NamedSettings& scenario : scenarios) {
    protect_named(scenario.settings);
    // A checkpoint is named by its folder or by one of its files, and all of them are read.
    const GivenSetting* model = scenario.settings.given("model");
    const std::filesystem::path file = invocation.output->filename();
    if (model == nullptr || !is_checkpoint_file(file)) continue;
    for (const std::filesystem::path& path : paths_in(*model)) {
      protect(path / file);
      if (std::error_code missing; std::filesystem::is_regular_file(path, missing))
        protect(path.parent_path() / file);
    }
  }
}

}  // namespace

void default_to_scenario_file(Invocation& invocation, bool log_is_enough) {
  const Settings& flags = invocation.settings;
  const bool has_input = flags.has("tokens") || flags.has("trace");
  const bool has_subject =
      describes_model(flags) || describes_api(flags) || (flags.has("trace") && log_is_enough);
  const bool is_whole = has_input && has_subject && !flags.has("scenario");
  if (!invocation.operands.empty() || is_whole) return;
  std::error_code unreadable;
  if (!std::filesystem::exists(kDefaultScenarioFile, unreadable)) {
    refuse(
        "there is no {} here; name a scenario file, write one with `attncost check --init`, or "
        "give --tokens or --trace with --model or --api",
        kDefaultScenarioFile);
  }
  invocation.operands.emplace_back(kDefaultScenarioFile);
}

std::vector<NamedSettings> scenarios_of(Invocation& invocation) {
  if (invocation.operands.size() > 1)
    refuse("give one scenario file, not {}: \"{}\" is one too many", invocation.operands.size(),
           invocation.operands[1]);
  std::vector<NamedSettings> scenarios(1);
  if (!invocation.operands.empty()) {
    scenarios = read_scenario_file(invocation.operands.front(), file_keys());
    invocation.leaves_scenarios_out = invocation.settings.has("scenario");
    keep_chosen(scenarios, invocation.settings);
  }
  for (NamedSettings& scenario : scenarios) {
    excuse_others_keys(*invocation.command, scenario.settings);
    for (GivenSetting flag : invocation.settings.all_given()) {
      flag.is_shared = true;  // it is enough that one scenario uses it
      if (belongs_in_files(spec_of(flag.name).group))
        override_with(scenario.settings, std::move(flag));
    }
  }
  if (invocation.output) protect_inputs(invocation, scenarios);
  // If none applies, the first one's error says what it lacks.
  const auto applies = [&](const NamedSettings& scenario) {
    return invocation.command->applies_to(scenario.settings);
  };
  if (std::ranges::any_of(scenarios, applies))
    invocation.leaves_scenarios_out |= std::erase_if(scenarios, std::not_fn(applies)) > 0;
  return scenarios;
}

Report run_each(Invocation& invocation, const Step& step) {
  Report whole;
  Sources sources;
  std::vector<NamedSettings> scenarios = scenarios_of(invocation);
  if (!invocation.operands.empty()) whole.file = portable_name(invocation.operands.front());
  whole.parts.reserve(scenarios.size());
  for (auto& [name, settings] : scenarios) {
    Report& part = whole.parts.emplace_back(
        Report{.file = whole.file, .scenario = name, .explain = invocation.explain});
    try {
      step(part, settings, sources);
    } catch (const InputError& error) {
      if (name.empty()) throw;
      const std::string file = invocation.operands.front() + ": ";
      std::string_view message = error.what();
      if (message.starts_with(file + "scenarios.")) throw;
      if (message.starts_with(file)) message.remove_prefix(file.size());
      refuse("{}scenarios.{}: {}", file, name, message);
    }
    refuse_unused(settings);
    part.inputs = settings.resolved();
    invocation.settings.count_as_used(settings);
  }
  if (!invocation.leaves_scenarios_out)
    warn_of_idle_defaults(*invocation.command, scenarios, whole.parts.front().notes);
  return whole;
}

Report run_one_or_each(Invocation& invocation, const Step& step) {
  Report whole = run_each(invocation, step);
  return whole.parts.size() == 1 ? std::move(whole.parts.front()) : std::move(whole);
}

}  // namespace attncost
