#include "attncost/load/output_file.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

#include "attncost/core/error.hpp"

namespace attncost {
void OutputFile::remove_drafts_and_stop(int signal) {
  for (const OutputFile* file = newest_; file != nullptr; file = file->older_)
    unlink(file->draft_.c_str());
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

OutputFile::OutputFile(const std::optional<std::filesystem::path>& path) {
  namespace fs = std::filesystem;
  if (!path || *path == "-") return;
  name_ = path->string();
  std::error_code missing;
  const fs::file_status status = fs::status(*path, missing);
  if (fs::is_regular_file(status) || !fs::exists(status)) {
    // Through a link, it is the file behind it that is replaced.
    target_ = fs::exists(status) ? fs::canonical(*path) : *path;
    draft_ =
        target_.parent_path() / fmt::format(".{}.{}.tmp", target_.filename().string(), getpid());
  }
  stream_ = draft_.empty() ? std::fopen(path->c_str(), "w") : std::fopen(draft_.c_str(), "wx");
  if (stream_ == nullptr)
    refuse("{}: cannot be written: {}", name_, std::generic_category().message(errno));
  if (draft_.empty()) return;
  older_ = newest_;
  newest_ = this;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGXFSZ}) {
    // One that was ignored, as under nohup, stays so.
    if (std::signal(signal, remove_drafts_and_stop) == SIG_IGN)
      static_cast<void>(std::signal(signal, SIG_IGN));
  }
  if (fs::is_regular_file(status)) fs::permissions(draft_, status.permissions(), missing);
}

OutputFile::~OutputFile() {
  if (stream_ != nullptr && stream_ != stdout) static_cast<void>(std::fclose(stream_));
  if (draft_.empty()) return;
  std::error_code already_renamed;
  std::filesystem::remove(draft_, already_renamed);
  newest_ = older_;
}

void OutputFile::write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stream_) != text.size()) fail();
}

void OutputFile::close() {
  std::FILE* open = std::exchange(stream_, nullptr);
  if (open != nullptr && (open == stdout ? std::fflush(open) : std::fclose(open)) != 0) fail();
}

void OutputFile::commit() {
  close();
  if (!draft_.empty() && std::rename(draft_.c_str(), target_.c_str()) != 0) fail();
}

void OutputFile::fail() const {
  throw UnavailableError(
      fmt::format("{}: cannot be written: {}", name_, std::generic_category().message(errno)));
}

}  // namespace attncost
