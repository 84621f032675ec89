#include "attncost/load/hub/hub_id.hpp"

#include <algorithm>
#include <cctype>

#include "attncost/core/error.hpp"
#include "attncost/load/files.hpp"
#include "attncost/load/names.hpp"

namespace attncost {
namespace {

// Nothing here can leave a cache folder, or needs escaping in a URL.
bool is_plain_path(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.' || c == '/';
  };
  return !text.empty() && std::isalnum(static_cast<unsigned char>(text.front())) != 0 &&
         text.back() != '/' && text.find("..") == std::string_view::npos &&
         std::ranges::all_of(text, is_plain);
}

std::optional<std::string> variable_or_older(const char* name, const char* older) {
  return environment(environment(name) ? name : older);
}

bool is_switched_on(const std::optional<std::string>& variable) {
  const std::string value = lower_case(variable.value_or(""));
  return value == "1" || value == "on" || value == "yes" || value == "true";
}

// No shell expands a ~ that was set in quotes, in a Dockerfile or in CI.
std::optional<std::filesystem::path> expanded_path(const std::optional<std::string>& path) {
  const std::optional<std::string> home = environment("HOME");
  if (path && home && (*path + '/').starts_with("~/")) return *home + path->substr(1);
  return path;
}

std::optional<std::filesystem::path> hugging_face_home() {
  if (auto home = expanded_path(environment("HF_HOME"))) return home;
  const auto cache = user_cache_folder();
  return cache ? std::optional(*cache / "huggingface") : std::nullopt;
}

std::optional<std::string> first_line_of(const std::filesystem::path& file) {
  std::string line;
  if (std::ifstream stream(file); !std::getline(stream, line) || trimmed(line).empty())
    return std::nullopt;
  return std::string(trimmed(line));
}

}  // namespace

std::optional<HubId> HubId::parse(std::string_view text) {
  for (const std::string_view site : {"https://huggingface.co/", "hf.co/"}) {
    if (text.starts_with(site)) text.remove_prefix(site.size());
  }
  HubId id;
  const auto cut = [&](std::size_t at, std::string& part) {
    if (at == std::string_view::npos) return;
    part = text.substr(at + 1);
    text = text.substr(0, at);
  };
  cut(text.find(':'), id.gguf);
  cut(text.find('@'), id.revision);
  if (lower_case(text).ends_with(".gguf")) cut(text.find('/', text.find('/') + 1), id.gguf);
  id.repository = text;
  const std::string lower = lower_case(text);
  const bool names_a_file = lower.ends_with(".json") || lower.ends_with(".safetensors") ||
                            (lower.ends_with(".gguf") && id.gguf.empty());
  const bool is_id = is_plain_path(text) && std::ranges::count(text, '/') == 1 &&
                     is_plain_path(id.revision) && !names_a_file;
  return is_id ? std::optional(id) : std::nullopt;
}

std::optional<std::filesystem::path> HubId::downloaded_snapshot() const {
  std::optional<std::filesystem::path> cache =
      expanded_path(variable_or_older("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"));
  if (const auto home = hugging_face_home(); !cache && home) cache = *home / "hub";
  if (!cache) return std::nullopt;
  std::string name = repository;
  const std::filesystem::path folder =
      *cache / ("models--" + name.replace(name.find('/'), 1, "--"));
  const std::filesystem::path snapshot =
      folder / "snapshots" / first_line_of(folder / "refs" / revision).value_or(revision);
  std::error_code unreadable;
  return std::filesystem::is_directory(snapshot, unreadable) ? std::optional(snapshot)
                                                             : std::nullopt;
}

bool hub_is_offline() {
  return is_switched_on(variable_or_older("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"));
}

bool hub_token_is_disabled() {
  return is_switched_on(environment("HF_HUB_DISABLE_IMPLICIT_TOKEN"));
}

std::string hub_endpoint() {
  std::string endpoint = environment("HF_ENDPOINT").value_or("https://huggingface.co");
  return endpoint.erase(endpoint.find_last_not_of('/') + 1);
}

std::optional<std::string> hub_token() {
  if (hub_token_is_disabled()) return std::nullopt;
  std::optional<std::string> token = variable_or_older("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN");
  std::optional<std::filesystem::path> file = expanded_path(environment("HF_TOKEN_PATH"));
  if (const auto home = hugging_face_home(); !file && home) file = *home / "token";
  if (!token && file) token = first_line_of(*file);
  if (!token) return std::nullopt;
  token = std::string(trimmed(*token));
  if (!std::ranges::all_of(*token, [](unsigned char c) { return std::isgraph(c) != 0; })) {
    refuse(
        "the Hub token in HF_TOKEN or the token file holds spaces or control characters; copy it "
        "again");
  }
  return token;
}

std::optional<std::filesystem::path> user_cache_folder() {
  if (auto xdg = expanded_path(environment("XDG_CACHE_HOME"))) return xdg;
  const auto home = environment("HOME");
  return home ? std::optional(std::filesystem::path(*home) / ".cache") : std::nullopt;
}

}  // namespace attncost
