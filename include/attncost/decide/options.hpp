#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "attncost/core/question.hpp"
#include "attncost/decide/host.hpp"

namespace attncost {

// One way to serve the workload, on one host.
struct Option {
  Strategy strategy;
  std::optional<std::size_t> api;  // its place in the question; empty if self-hosted
  std::string host;
  std::optional<Chunking> chunking;
  Usage longest_call;
  std::optional<Scenario> run;  // that call, if self-hosted
  std::optional<Bytes> memory;
  std::optional<Obstacle> obstacle;

  double calls = 0;
  Bytes index;
  Effort effort;
  std::optional<Money> per_request;
  // Of a request, if no GPU stood idle beyond the stated utilization.
  std::optional<Money> marginal;
  std::optional<Money> monthly;
  std::optional<Count> gpus;
  std::string why_not;  // empty for the one that is chosen

  // For a month if there is a volume, and else for a request.
  [[nodiscard]] const std::optional<Money>& cost() const { return monthly ? monthly : per_request; }
};

// Kept within the lengths that can be asked for.
Tokens scaled_length(Tokens length, double scale);

// Sets an option's dollars and GPUs from its effort.
void add_dollars(Option& option, const Question& question, const std::optional<Volume>& volume);

// Works out every option for a question. It remembers what it can for other lengths and volumes.
class Evaluator {
 public:
  explicit Evaluator(const Question& question);

  // With the average and the longest input both `scale` times as long.
  std::vector<Option> options(double scale, std::optional<Volume> volume);

 private:
  // Requests of about one length.
  struct Group {
    Tokens length;
    Count count;
    const LoggedTier* tier;  // null without an API and a log
  };
  struct Place {
    std::unique_ptr<Host> host;
    std::optional<std::size_t> api;
    Strategy full;        // what the whole context is called here
    bool tries_the_rest;  // chunking and RAG are tried with one kind of attention only
    std::optional<Tokens> largest_chunk;
    std::map<Count, std::vector<Group>> groups;  // by how many were asked for
  };
  struct Lengths {
    Workload request;
    Tokens longest;
    double scale;
  };

  [[nodiscard]] Chunking chunking_of(Tokens size) const;
  Chunking choose_chunking(Place& place, Tokens longest);
  [[nodiscard]] Plan plan_of(const Option& option, const Workload& request) const;
  const std::vector<Group>& groups_of(Place& place, Count most) const;
  Option evaluate(Place& place, Strategy strategy, const Lengths& lengths);

  const Question& question_;
  std::vector<Place> places_;
};

}  // namespace attncost
