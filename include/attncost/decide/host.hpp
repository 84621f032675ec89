#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "attncost/core/latency.hpp"
#include "attncost/core/question.hpp"

namespace attncost {

// Why a call cannot be made, and how many times over the limit it is.
struct Obstacle {
  std::string reason;
  double overrun;
};

// What a request takes. Each part is empty where it does not apply or is not known.
struct Effort {
  std::optional<Money> bill;          // from APIs
  std::optional<double> gpu_seconds;  // of one copy of the model, at full load
  std::optional<double> seconds;      // for one request, at `batch`
  bool caches = false;
  bool batch_api = false;
  Count batch = 0;

  void add(const Effort& other, Count times, Count per);
};

Scenario running(Scenario scenario, const Usage& call);

// Somewhere to send calls. Both kinds only ask the calculator.
class Host {
 public:
  virtual ~Host() = default;
  [[nodiscard]] virtual std::optional<Obstacle> obstacle(const Usage& call) = 0;
  // Whether the answer to one pass would come later or slower than a budget allows.
  [[nodiscard]] virtual std::optional<Obstacle> lateness(const Plan& pass) const = 0;
  [[nodiscard]] virtual Effort effort(const Workload& call) = 0;
  // What the user's GPUs would run for one call, at the user's batch or else alone.
  [[nodiscard]] virtual std::optional<Scenario> run_of(const Usage& call) const = 0;
};

class ApiHost : public Host {
 public:
  ApiHost(const Price& price, const Question& question) : price_(price), question_(question) {}
  std::optional<Obstacle> obstacle(const Usage& call) override;
  [[nodiscard]] std::optional<Obstacle> lateness(const Plan& /*pass*/) const override {
    return std::nullopt;
  }
  // With whichever discounts make it cheapest.
  Effort effort(const Workload& call) override;
  [[nodiscard]] std::optional<Scenario> run_of(const Usage& /*call*/) const override {
    return std::nullopt;
  }

 private:
  const Price& price_;
  const Question& question_;
};

class OwnHost : public Host {
 public:
  // Unless it `keeps_batch`, it is loaded with as many sequences as fit and meet the budgets.
  OwnHost(Scenario scenario, const Budgets& budgets, bool keeps_batch)
      : scenario_(std::move(scenario)), budgets_(budgets), keeps_batch_(keeps_batch) {}
  std::optional<Obstacle> obstacle(const Usage& call) override;
  Effort effort(const Workload& call) override;

  [[nodiscard]] std::optional<Obstacle> lateness(const Plan& pass) const override;
  [[nodiscard]] std::optional<Scenario> run_of(const Usage& call) const override {
    return running(scenario_, call);
  }

 private:
  [[nodiscard]] std::optional<Obstacle> lack_of_memory(const Scenario& run) const;
  [[nodiscard]] std::optional<Obstacle> slowness(double first_token, double each_token) const;
  [[nodiscard]] bool meets_budgets(const Scenario& run) const;

  Scenario scenario_;
  Budgets budgets_;
  bool keeps_batch_;
  std::map<std::pair<Tokens, Tokens>, Effort> known_;
};

}  // namespace attncost
