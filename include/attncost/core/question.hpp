#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "attncost/core/deployment.hpp"
#include "attncost/core/strategy.hpp"
#include "attncost/core/traffic.hpp"

namespace attncost {

// What may be dropped from the context.
enum class Task : std::uint8_t {
  whole,    // every part must see every other
  extract,  // parts can be read on their own
  lookup,   // a few passages suffice
  mixed,    // mostly lookup, with some questions about the whole
};

// The length up to which a published benchmark found a model to work well.
struct EffectiveContext {
  enum class Bound : std::uint8_t { about, at_least, under };
  std::string model;
  std::string benchmark;
  Tokens tokens;
  Bound bound;
};

// The user's own measurement.
struct Accuracy {
  Tokens tokens;
  double points;
};

// All that a recommendation is made from: a deployment, and what may be changed about it.
struct Question : Deployment {
  std::vector<LengthHistogram::Bucket> lengths;  // a log's, if there is one
  std::vector<LoggedTiers> logged_tiers;         // for each API, if there is a log
  Task task = Task::whole;
  bool allows_batch = false;
  bool allows_cache = true;
  bool allows_flash = true;

  std::optional<Tokens> chunk_size;
  std::optional<Tokens> chunk_overlap;
  std::optional<Tokens> chunk_summary;
  Tokens chunk_instructions;
  Retrieval retrieval{};
  Price embedding;

  double least_saving = 0;
  std::vector<EffectiveContext> effective_contexts;
  std::vector<Accuracy> accuracy;
};

}  // namespace attncost
