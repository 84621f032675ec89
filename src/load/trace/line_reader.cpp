#include "attncost/load/trace/line_reader.hpp"

#include <cstring>

#include "attncost/core/error.hpp"
#include "attncost/load/files.hpp"

namespace attncost {
namespace {

constexpr std::size_t kFirstBuffer = 256 << 10;
constexpr std::size_t kLongestLine = 8 << 20;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

}  // namespace

LineReader::LineReader(const std::filesystem::path& path)
    : name_(path == "-" ? "standard input" : path.string()),
      stream_(open_for_reading(path == "-" ? "/dev/stdin" : path)),
      buffer_(kFirstBuffer + 1) {}

bool LineReader::refill() {
  std::memmove(buffer_.data(), buffer_.data() + start_, end_ - start_);
  end_ -= start_;
  start_ = 0;
  if (end_ + 1 == buffer_.size()) buffer_.resize(2 * end_ + 1);
  const auto added =
      stream_.read(buffer_.data() + end_, static_cast<std::streamsize>(buffer_.size() - 1 - end_))
          .gcount();
  if (stream_.bad()) refuse("{}: cannot be read to its end", name_);
  end_ += added;
  return added > 0;
}

// Spreadsheets on old Macs end a line with a carriage return alone.
char* LineReader::find_line_end() {
  const auto find = [&](char ending, std::size_t size) {
    return static_cast<char*>(std::memchr(buffer_.data() + start_, ending, size));
  };
  if (ending_ == '\0' && find('\n', end_ - start_) != nullptr) ending_ = '\n';
  if (ending_ == '\0' && end_ > start_ && find('\r', end_ - start_ - 1) != nullptr) ending_ = '\r';
  return ending_ == '\0' ? nullptr : find(ending_, end_ - start_);
}

std::optional<std::span<char>> LineReader::next() {
  while (is_cut_) {
    const char* rest_end = find_line_end();
    start_ = rest_end != nullptr ? rest_end + 1 - buffer_.data() : end_;
    is_cut_ = rest_end == nullptr && refill();
  }
  char* end = find_line_end();
  while (end == nullptr && end_ - start_ < kLongestLine && refill()) end = find_line_end();
  is_cut_ = end == nullptr && end_ - start_ >= kLongestLine;
  if (end == nullptr && start_ == end_) return std::nullopt;
  std::span<char> line(buffer_.data() + start_, end != nullptr ? end : buffer_.data() + end_);
  start_ = std::min(start_ + line.size() + 1, end_);
  ++line_number_;

  if (std::string_view(line.data(), line.size()).starts_with(kByteOrderMark))
    line = line.subspan(kByteOrderMark.size());
  while (!line.empty() && line.back() == '\r') line = line.first(line.size() - 1);
  *(line.data() + line.size()) = '\0';
  return line;
}

}  // namespace attncost
