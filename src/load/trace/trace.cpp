#include "attncost/load/trace/trace.hpp"

#include <cstring>

#include "attncost/core/error.hpp"
#include "attncost/load/names.hpp"
#include "attncost/load/trace/csv_rows.hpp"
#include "attncost/load/trace/json_rows.hpp"
#include "attncost/load/trace/line_reader.hpp"
#include "attncost/load/trace/open_messages.hpp"

namespace attncost {
namespace {

constexpr std::size_t kLongestModelName = 200;
constexpr Count kMostLinesAboveHeader = 50;

// Only some lines of a stream have a usage object.
bool is_stream_filler(const TraceRow& row) {
  const std::string_view type = row.type;
  return !row.has_usage_object &&
         (row.object == "chat.completion.chunk" || type.starts_with("content_block_") ||
          type == "message_stop" || type == "ping");
}

class TraceReader {
 public:
  TraceReader(const std::filesystem::path& path, bool skip_bad_rows,
              const std::function<void(const LoggedCall&)>& on_call)
      : lines_(path), skip_bad_rows_(skip_bad_rows), on_call_(on_call) {}

  Traffic read() && {
    while (const std::optional<std::span<char>> line = lines_.next()) {
      const std::string_view text = trimmed({line->data(), line->size()});
      if (text.empty() && !lines_.is_cut()) continue;
      if (!is_json_ && !csv_.has_header()) {
        is_json_ = text.starts_with('{') || text.starts_with('[');
        if (!is_json_ && lines_.line_number() > kMostLinesAboveHeader) break;
      }
      at_line(lines_.line_number(), [&] { read_line(*line); });
      while (open_.is_overfull()) close_oldest();
    }
    while (!open_.is_empty()) close_oldest();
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
    if (lines_.is_cut()) refuse("it is longer than the limit of 8 MiB");
    if (std::memchr(line.data(), 0, line.size()) != nullptr)
      refuse("it holds zero bytes; save the file as UTF-8 text");
    if (is_json_) {
      json_.read(line.data(), row_);
      if (is_stream_filler(row_)) return;
      // The input may have been given at the start alone.
      if (row_.type == "message_delta" && open_.has_streams()) row_.set_count(Field::input, 0);
    } else if (!csv_.read({line.data(), line.size()}, row_)) {
      return;
    }
    if (row_.model.size() > kLongestModelName)
      refuse("its model's name is longer than {} characters", kLongestModelName);
    const Usage usage = row_.usage();
    const Count requests = row_.count(Field::requests);
    if (requests == 0 && usage.input + usage.output == Tokens()) return;  // an idle period
    if (requests > 1 || !open_.take(row_, usage, lines_.line_number()))
      deliver({usage, row_.model, row_.hashes, std::max<Count>(requests, 1)});
  }

  void deliver(const LoggedCall& call) {
    on_call_(call);
    counter_.add(call);
  }

  void close_oldest() {
    const OpenMessage message = open_.close_oldest();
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
  OpenMessages open_;
  std::string first_fault_;
  TrafficCounter counter_;
};

}  // namespace

Traffic read_trace(const std::filesystem::path& path, bool skip_bad_rows,
                   const std::function<void(const LoggedCall&)>& on_call) {
  return TraceReader(path, skip_bad_rows, on_call).read();
}

}  // namespace attncost
