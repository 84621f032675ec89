#include <algorithm>
#include <deque>
#include <future>
#include <thread>

#include "attncost/cli/output.hpp"
#include "attncost/cli/scenarios.hpp"
#include "attncost/core/error.hpp"
#include "attncost/load/axis.hpp"
#include "attncost/load/output_file.hpp"
#include "attncost/load/workload.hpp"
#include "attncost/render/rows.hpp"

namespace attncost {
namespace {

// Until this many rows are written, the sweep can still be refused with nothing on stdout.
constexpr Count kRowsAtOnce = 1024;
constexpr std::size_t kPointsInABatch = 512;
// Past this, the one thread that loads and writes is the limit.
constexpr unsigned kMostWorkers = 8;
constexpr Count kMostPoints = 1'000'000'000;

std::vector<Axis> axes_of(const Settings& flags) {
  std::vector<Axis> axes;
  double points = 1;
  for (const GivenSetting& flag : flags.all_given()) {
    if (!belongs_in_files(spec_of(flag.name).group)) continue;
    points *= static_cast<double>(axes.emplace_back(flag).size());
  }
  if (points > kMostPoints)
    refuse("the sweep has {:.3g} points, past the limit of 1,000,000,000; take larger steps",
           points);
  return axes;
}

std::vector<Result> results_for(const std::vector<NamedSettings>& scenarios, bool wants_limits,
                                Format format) {
  const auto any = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(scenarios, [&](const NamedSettings& scenario) {
      return std::ranges::any_of(
          names, [&](std::string_view name) { return scenario.settings.has(name); });
    });
  };
  std::vector<Result> results;
  const auto add = [&](bool applies, std::initializer_list<Result> more) {
    if (applies) results.insert(results.end(), more);
  };
  const bool has_model = any({"model", "layers"});
  const bool has_volume = any({"requests-per-month", "requests-per-day"});
  add(has_model, {Result::memory});
  add(has_model && format != Format::text, {Result::confidence});
  add(any({"gpu"}), {Result::fits});
  add(wants_limits, {Result::max_tokens, Result::max_batch});
  add(any({"gpu"}) && !any({"train"}), {Result::ttft, Result::tpot});
  add(has_volume || any({"api", "input-price", "trace"}), {Result::per_request});
  add(has_volume, {Result::monthly});
  add(any({"task"}), {Result::strategy, Result::host,
                      has_volume ? Result::strategy_monthly : Result::strategy_per_request});
  add(any({"max-memory", "max-request-usd", "max-monthly-usd", "max-ttft", "max-tpot"}),
      {Result::passes});
  add(true, {Result::note});
  return results;
}

class Sweep {
 public:
  Sweep(Invocation& invocation, std::vector<Axis> axes, std::vector<Result> results,
        bool names_scenarios)
      : flags_(invocation.settings),
        axes_(std::move(axes)),
        results_(std::move(results)),
        names_scenarios_(names_scenarios),
        writer_(invocation.format == Format::json  ? RowFormat::json
                : invocation.format == Format::csv ? RowFormat::csv
                                                   : RowFormat::table,
                varied_names(), results_),
        output_(invocation.output) {}

  // The last axis turns fastest.
  void cross(NamedSettings& scenario, std::size_t depth = 0) {
    if (depth == axes_.size()) return add_point(scenario);
    const Axis& axis = axes_[depth];
    for (Count index = 0; index < axis.size(); ++index) {
      scenario.settings.change(axis.name(), axis.at(index));
      cross(scenario, depth + 1);
    }
  }

  void finish() {
    while (!working_.empty()) write_oldest();
    work_out(loaded_, results_);
    write(loaded_);
    try {
      if (successes_ == 0) refuse("{}", first_fault_);
      refuse_unused(flags_);
    } catch (const InputError& error) {
      if (rows_ < kRowsAtOnce) throw;
      write_message(error.what());
    }
    output_.write(writer_.finish());
    output_.commit();
  }

 private:
  [[nodiscard]] std::vector<std::string> varied_names() const {
    std::vector<std::string> names(names_scenarios_ ? 1 : 0, "scenario");
    for (const Axis& axis : axes_) {
      if (axis.size() > 1) names.push_back(axis.name());
    }
    return names;
  }

  using Batch = std::vector<SweepPoint>;
  // The task does not own its batch: if no thread can start, std::async moves the task twice.
  struct Work {
    Batch batch;
    std::future<void> done;
  };

  void load(Settings& settings, SweepPoint& point) {
    settings.start_over();
    Report scratch;
    const auto traffic =
        read_mean_traffic(scratch, settings, sources_, {.bills = true, .advises = true});
    if (settings.has("task"))
      point.question =
          std::make_unique<Question>(read_question(scratch, settings, sources_, traffic.get()));
    point.deployment = read_deployment(scratch, settings, sources_, traffic.get());
    refuse_unused(settings);
    if (!flags_.unused().empty()) flags_.count_as_used(settings);
  }

  void add_point(NamedSettings& scenario) {
    SweepPoint& point = loaded_.emplace_back();
    try {
      load(scenario.settings, point);
    } catch (const InputError& error) {
      point.fault = error.what();
    }
    point.row.reserve(axes_.size() + results_.size() + 1);
    if (names_scenarios_) point.row.emplace_back(InputValue(scenario.name));
    for (const Axis& axis : axes_) {
      if (axis.size() > 1) point.row.emplace_back(scenario.settings.echo(axis.name()));
    }
    if (loaded_.size() == kPointsInABatch) hand_over();
  }

  // Other cores work a batch out while this one loads the next.
  void hand_over() {
    Work& work = working_.emplace_back();
    work.batch = std::move(loaded_);
    work.done = std::async([this, &work] { work_out(work.batch, results_); });
    loaded_.clear();
    loaded_.reserve(kPointsInABatch);
    if (working_.size() > workers_) write_oldest();
  }

  void write_oldest() {
    working_.front().done.get();
    write(working_.front().batch);
    working_.pop_front();
  }

  void write(const Batch& batch) {
    for (const SweepPoint& point : batch) {
      successes_ += point.fault.empty() ? 1 : 0;
      if (first_fault_.empty()) first_fault_ = point.fault;
      writer_.add(point.row);
      if (++rows_ % kRowsAtOnce == 0) output_.write(writer_.take());
    }
  }

  Settings& flags_;
  std::vector<Axis> axes_;
  std::vector<Result> results_;
  bool names_scenarios_;
  RowWriter writer_;
  OutputFile output_;
  Sources sources_;
  std::size_t workers_ = std::min(std::thread::hardware_concurrency(), kMostWorkers);
  Batch loaded_;
  std::deque<Work> working_;
  Count rows_ = 0;
  Count successes_ = 0;
  std::string first_fault_;
};

std::optional<Report> run_sweep(Invocation& invocation) {
  std::vector<NamedSettings> scenarios = scenarios_of(invocation);
  const bool has_gpu = std::ranges::any_of(
      scenarios, [](const NamedSettings& scenario) { return scenario.settings.has("gpu"); });
  Sweep sweep(
      invocation, axes_of(invocation.settings),
      results_for(scenarios, has_gpu && invocation.settings.flag("limits"), invocation.format),
      scenarios.size() > 1);
  for (NamedSettings& scenario : scenarios) sweep.cross(scenario);
  sweep.finish();
  return std::nullopt;
}

}  // namespace

Command sweep_command() {
  using enum Group;
  return {"sweep",
          "Memory, cost or advice over lists and ranges of any setting",
          "FILE",
          {file, sweep, model, what_if, size, precision, engine, training, hardware, price,
           workload, advice, budget},
          {{"text", Format::text}, {"csv", Format::csv}, {"json", Format::json}},
          R"(  attncost sweep --model llama3.1-8b --gpu h100 l40s --tokens 1K..128Kx2
  attncost sweep --api gpt-4o claude-sonnet-4-6 --tokens 1k..128k+1k --format csv
  attncost sweep --api gpt-4o --task lookup --tokens 4k..256kx4)",
          run_sweep};
}

}  // namespace attncost
