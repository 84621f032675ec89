#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>

#include "attncost/decide/trace_cost.hpp"
#include "attncost/load/memo.hpp"
#include "attncost/load/price/price_book.hpp"
#include "attncost/load/scenario.hpp"

namespace attncost {

struct ReadLog {
  std::shared_ptr<const Traffic> traffic;
  std::optional<TraceCost> cost;  // of the log alone, at no volume
  Notes notes;
};

// What the one pass over a log works out, besides its lengths.
struct LogUse {
  bool bills = false;
  bool advises = false;  // a question needs the calls in each tier of each API
};

// What a run of many scenarios reads only once.
class Sources {
 public:
  const PriceBook& price_book(Settings& settings);
  // From --trace. The reference lasts until the next call.
  const ReadLog& log(Settings& settings, LogUse use);

  ScenarioLoader scenarios;

 private:
  std::map<std::optional<std::filesystem::path>, PriceBook> price_books_;
  Memo<ReadLog> logs_;
  std::vector<std::filesystem::path> drained_pipes_;
  std::map<std::string, ReadLog> unbilled_pipes_;  // they still serve a scenario with no API
};

}  // namespace attncost
