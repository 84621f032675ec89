#include "attncost/load/trace/open_messages.hpp"

#include <algorithm>
#include <utility>

#include "attncost/core/error.hpp"

namespace attncost {
namespace {

constexpr std::size_t kOpenMessages = 50'000;
// Shorter ids recur by chance: Ollama draws its own from 999.
constexpr std::size_t kShortestUniqueId = 16;

std::size_t mixed_key(std::size_t key, std::size_t part) {
  constexpr std::size_t kOddMultiplier = 0x9E37'79B9'7F4A'7C15;
  return key * kOddMultiplier + part;
}

// Equal for the lines that can be one message.
std::size_t message_key(const TraceRow& row, const Usage& usage, Count line) {
  if (row.id.empty()) return line;
  std::size_t key = std::hash<std::string>()(row.id);
  // Only in Anthropic's and Gemini's streams does the input grow, as their own tools run.
  if (row.has_stream_id || row.id.starts_with("msg_")) return key;
  key = mixed_key(key, usage.input.value());
  if (row.id.size() >= kShortestUniqueId) return key;
  key = mixed_key(key, row.created);
  return row.object == "chat.completion" ? mixed_key(key, usage.output.value()) : key;
}

// A stream's counts only grow, and a line may leave some out.
Usage fuller(const Usage& a, const Usage& b) {
  const Tokens hour = std::max(a.cache_write_hour, b.cache_write_hour);
  const Tokens writes =
      std::max(a.cache_write + a.cache_write_hour, b.cache_write + b.cache_write_hour);
  return {std::max(a.input, b.input),
          std::max(a.cache_read, b.cache_read),
          writes - hour,
          hour,
          std::max(a.output, b.output),
          a.batch || b.batch};
}

}  // namespace

bool OpenMessages::take(const TraceRow& row, const Usage& usage, Count line) {
  if (!row.has_usage_object) return false;
  const std::string_view type = row.type;
  if (type == "result" && row.id.empty() && take_totals(usage)) return true;
  const bool continues = type == "message_delta" && last_start_;
  if (!continues && type != "message_start" && type != "assistant" && row.side_calls.empty() &&
      row.id.empty())
    return false;

  OpenMessage& message =
      continues ? started_stream() : merge(message_key(row, usage, line), {}, row.model, line);
  const Usage before = std::exchange(message.usage, fuller(message.usage, usage));
  if (type == "message_start") {
    last_start_ = message.key;
    last_start_ended_ = false;
    ++unended_starts_;
  } else if (type == "assistant") {
    last_turn_ = message.key;
    untotalled_input_ += message.usage.input - before.input;
    untotalled_output_ += message.usage.output - before.output;
  }
  std::size_t key = message.key;
  for (const SideCall& side : row.side_calls) {
    key = mixed_key(key, 1);
    merge(key, side.usage, side.model.empty() ? message.model : side.model, line).usage.batch =
        message.usage.batch;
  }
  return true;
}

OpenMessage* OpenMessages::find(std::size_t key) {
  for (Count number = newest_in_slot_[key % kSlots]; number > closed_;) {
    OpenMessage& message = open_[number - closed_ - 1];
    if (message.key == key) return &message;
    number = message.older_in_slot;
  }
  return nullptr;
}

OpenMessage& OpenMessages::merge(std::size_t key, const Usage& usage, const std::string& model,
                                 Count line) {
  OpenMessage* known = find(key);
  if (known == nullptr) {
    const Count older =
        std::exchange(newest_in_slot_[key % kSlots], closed_ + std::ssize(open_) + 1);
    return open_.emplace_back(OpenMessage{key, usage, model, line, older});
  }
  OpenMessage& message = *known;
  if (message.model.empty()) message.model = model;
  if (!model.empty() && model != message.model)
    return merge(mixed_key(key, std::hash<std::string>()(model)), usage, model, line);
  message.usage = fuller(message.usage, usage);
  return message;
}

OpenMessage& OpenMessages::started_stream() {
  OpenMessage* known = find(*last_start_);
  if (known == nullptr || (last_start_ended_ && unended_starts_ > 0))
    refuse("its message_delta could be of several messages; keep each stream's lines together");
  if (!std::exchange(last_start_ended_, true)) --unended_starts_;
  return *known;
}

// Claude Code ends a run with its totals. Alone they are the only record, and after its messages
// they add just the output that was still to come when those were written.
bool OpenMessages::take_totals(const Usage& totals) {
  OpenMessage* last = find(last_turn_);
  if (untotalled_input_ == Tokens() || last == nullptr) return totals.input == Tokens();
  if (totals.input > untotalled_input_)
    refuse("it is a line of totals for more than the messages above it; keep one or the other");
  const Tokens repeated = std::min(totals.output, untotalled_output_);
  last->usage.output += totals.output - repeated;
  untotalled_input_ -= totals.input;
  untotalled_output_ -= repeated;
  return true;
}

bool OpenMessages::is_overfull() const { return open_.size() > kOpenMessages; }

OpenMessage OpenMessages::close_oldest() {
  OpenMessage message = std::move(open_.front());
  open_.pop_front();
  ++closed_;
  return message;
}

}  // namespace attncost
