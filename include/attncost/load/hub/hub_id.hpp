#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace attncost {

// org/name[@revision][:QUANT], or org/name/FILE.gguf[@revision]
struct HubId {
  std::string repository;
  std::string revision = "main";
  std::string gguf;  // a file's name, or a quant's

  // Empty for text that is no Hub id, such as a path.
  static std::optional<HubId> parse(std::string_view text);
  // Where huggingface_hub has put it, if it has.
  [[nodiscard]] std::optional<std::filesystem::path> downloaded_snapshot() const;
};

// Hugging Face's own settings, from its environment variables.
bool hub_is_offline();
std::string hub_endpoint();
bool hub_token_is_disabled();
std::optional<std::string> hub_token();
std::optional<std::filesystem::path> user_cache_folder();

}  // namespace attncost
