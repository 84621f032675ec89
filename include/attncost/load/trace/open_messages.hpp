#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "attncost/load/trace/row.hpp"

namespace attncost {

struct OpenMessage {
  std::size_t key;
  Usage usage;
  std::string model;
  Count line;
  Count older_in_slot;
};

// Holds back the latest messages of a log, since later lines may repeat them or add to them.
class OpenMessages {
 public:
  // Returns false for a row that is a whole call, which no other line can be part of.
  bool take(const TraceRow& row, const Usage& usage, Count line);

  [[nodiscard]] bool has_streams() const { return last_start_.has_value(); }
  [[nodiscard]] bool is_empty() const { return open_.empty(); }
  [[nodiscard]] bool is_overfull() const;
  OpenMessage close_oldest();

 private:
  static constexpr std::size_t kSlots = 1 << 18;

  OpenMessage* find(std::size_t key);
  OpenMessage& merge(std::size_t key, const Usage& usage, const std::string& model, Count line);
  OpenMessage& started_stream();
  bool take_totals(const Usage& totals);

  std::deque<OpenMessage> open_;
  // A hash table of messages by their numbers, from 1. Its chains run from new to old, so closing a
  // message needs no search. With std::unordered_map, a log takes half as long again.
  std::vector<Count> newest_in_slot_ = std::vector<Count>(kSlots);
  Count closed_ = 0;
  // A message_delta has no id, so it belongs to the last message_start.
  std::optional<std::size_t> last_start_;
  bool last_start_ended_ = false;
  Count unended_starts_ = 0;
  // Of Claude Code's messages that no line of totals has yet repeated.
  Tokens untotalled_input_;
  Tokens untotalled_output_;
  std::size_t last_turn_ = 0;
};

}  // namespace attncost
