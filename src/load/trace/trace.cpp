#include "attncost/load/trace/trace.hpp"

#include <cstring>
#include <deque>
#include <unordered_map>

#include "attncost/core/error.hpp"
#include "attncost/load/names.hpp"
#include "attncost/load/trace/csv_rows.hpp"
#include "attncost/load/trace/json_rows.hpp"
#include "attncost/load/trace/line_reader.hpp"

namespace attncost {
namespace {

// A streamed message is held back until this many others have begun, in case it has more lines.
constexpr std::size_t kOpenMessages = 50'000;
constexpr std::size_t kLongestModelName = 200;
constexpr Count kMostLinesAboveHeader = 50;

struct OpenMessage {
  std::size_t id_hash;
  Usage usage;
  std::string model;
  Count line;
};

// A stream's later lines repeat the input, and count more output.
Usage fuller(const Usage& a, const Usage& b) {
  Usage usage = b.input >= a.input ? b : a;
  usage.output = std::max(a.output, b.output);
  return usage;
}

class TraceReader {
 public:
  TraceReader(const std::filesystem::path& path, bool skip_bad_rows,
              const std::function<void(const LoggedCall&)>& on_call)
      : lines_(path), skip_bad_rows_(skip_bad_rows), on_call_(on_call) {}

  Traffic read() && {
    while (const std::optional<std::span<char>> line = lines_.next()) {
      const std::string_view text = trimmed({line->data(), line->size()});
      if (text.empty()) continue;
      if (!is_json_ && !csv_.has_header()) {
        is_json_ = text.front() == '{' || text.front() == '[';
        if (!is_json_ && lines_.line_number() > kMostLinesAboveHeader) break;
      }
      at_line(lines_.line_number(), [&] { read_line(*line); });
    }
    while (!open_.empty()) close_oldest();
    check_whole();
    return std::move(counter_.traffic);
  }

 private:
  template <class Step>
  void at_line(Count line, Step step) {
    try {
      step();
    } catch (const InputError& error) {
      if (first_fault_.empty()) first_fault_ = fmt::format("line {}: {}", line, error.what());
      if (!skip_bad_rows_) {
        refuse("{}: {}{} (--skip-bad-rows counts such rows and goes on)", lines_.name(),
               first_fault_, first_fault_.ends_with('.') ? "" : ".");
      }
      ++counter_.traffic.skipped_rows;
    }
  }

  void read_line(std::span<char> line) {
    row_.clear();
    if (std::memchr(line.data(), 0, line.size()) != nullptr)
      refuse("it holds zero bytes; save the file as UTF-8 text");
    if (is_json_) {
      json_.read(line.data(), row_);
      if (!row_.has_usage_object && row_.object == "chat.completion.chunk")
        return;  // only a stream's last line has one
    } else if (!csv_.read({line.data(), line.size()}, row_)) {
      return;
    }
    if (row_.model.size() > kLongestModelName)
      refuse("its model's name is longer than {} characters", kLongestModelName);
    const Usage usage = row_.usage();
    if (!row_.has_usage_object || row_.id.empty()) return deliver({usage, row_.model, row_.hashes});

    const std::size_t hash = std::hash<std::string>()(row_.id);
    const auto [known, is_new] = by_id_.try_emplace(hash);
    if (!is_new) {
      known->second->usage = fuller(known->second->usage, usage);
      return;
    }
    known->second = &open_.emplace_back(OpenMessage{hash, usage, row_.model, lines_.line_number()});
    if (open_.size() > kOpenMessages) close_oldest();
  }

  void deliver(const LoggedCall& call) {
    on_call_(call);
    counter_.add(call);
  }

  void close_oldest() {
    const OpenMessage message = std::move(open_.front());
    open_.pop_front();
    by_id_.erase(message.id_hash);
    at_line(message.line, [&] { deliver({message.usage, message.model}); });
  }

  void check_whole() const {
    const std::string& name = lines_.name();
    if (csv_.is_inside_quotes()) refuse("{}: a quote is opened and never closed", name);
    if (counter_.traffic.inputs.count() > 0) return;
    if (!first_fault_.empty()) refuse("{}: no row could be used; {}", name, first_fault_);
    if (is_json_ || csv_.has_header() || lines_.line_number() == 0)
      refuse("{}: holds no requests", name);
    refuse(
        "{}: no header was found; a CSV file needs columns such as input_tokens and output_tokens",
        name);
  }

  LineReader lines_;
  bool skip_bad_rows_;
  const std::function<void(const LoggedCall&)>& on_call_;
  JsonRows json_;
  CsvRows csv_;
  bool is_json_ = false;
  TraceRow row_;
  std::deque<OpenMessage> open_;
  std::unordered_map<std::size_t, OpenMessage*> by_id_;
  std::string first_fault_;
  TrafficCounter counter_;
};

}  // namespace

Traffic read_trace(const std::filesystem::path& path, bool skip_bad_rows,
                   const std::function<void(const LoggedCall&)>& on_call) {
  return TraceReader(path, skip_bad_rows, on_call).read();
}

}  // namespace attncost
