#pragma once

#include <atomic>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace attncost {

// Standard output, or a file that keeps its old contents until commit() replaces them in one step.
// Several must be destroyed newest first.
class OutputFile {
 public:
  explicit OutputFile(const std::optional<std::filesystem::path>& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view text);
  // Ends the writing, so that many files can wait for commit() without each staying open.
  void close();
  void commit();

 private:
  [[noreturn]] void fail() const;
  static void remove_drafts_and_stop(int signal);

  std::string name_ = "standard output";
  std::filesystem::path target_;
  std::filesystem::path draft_;  // empty when writing straight to a stream or a device
  std::FILE* stream_ = stdout;
  // The drafts that a signal must not leave behind. A handler can only follow what is already
  // there.
  inline static std::atomic<OutputFile*> newest_ = nullptr;
  OutputFile* older_ = nullptr;
};

}  // namespace attncost
