#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "attncost/core/units.hpp"

namespace attncost {

// The lines of a file, or of standard input for "-", through one buffer.
class LineReader {
 public:
  explicit LineReader(const std::filesystem::path& path);

  // Without its line ending, and followed by a zero byte. It lasts until the next call.
  std::optional<std::span<char>> next();
  // The line was too long to hold, and the rest of it is passed over.
  [[nodiscard]] bool is_cut() const { return is_cut_; }
  [[nodiscard]] Count line_number() const { return line_number_; }
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  bool refill();
  char* find_line_end();

  std::string name_;
  std::ifstream stream_;
  std::vector<char> buffer_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  Count line_number_ = 0;
  bool is_cut_ = false;
  char ending_ = '\0';  // until the first line shows it
};

}  // namespace attncost
