#include "attncost/load/model_source.hpp"

#include <algorithm>

#include "attncost/core/error.hpp"
#include "attncost/core/wording.hpp"
#include "attncost/load/checkpoint/gguf.hpp"
#include "attncost/load/files.hpp"
#include "attncost/load/hub/hub.hpp"
#include "attncost/load/names.hpp"

namespace attncost {
namespace {

// Publishers sort GGUF files into a folder for each quant.
constexpr int kSnapshotDepth = 2;

// q4_k names model-Q4_K.gguf, but not model-Q4_K_M.gguf.
bool names_gguf(const std::string& wanted, const std::string& file) {
  const std::string name = lower_case(file);
  const std::string part = lower_case(wanted);
  if (part.ends_with(".gguf")) return name == part || name.ends_with('/' + part);
  const std::size_t at = name.rfind(part);
  if (at == std::string::npos) return false;
  const bool starts_word =
      at == 0 || std::string_view("-._/").find(name[at - 1]) != std::string_view::npos;
  return starts_word &&
         std::string_view("-./").find(name[at + part.size()]) != std::string_view::npos;
}

std::vector<std::string> ggufs_named(const Repository& repository, const std::string& wanted) {
  if (repository.find(wanted) != nullptr) return {wanted};
  std::vector<std::string> files = gguf_models(repository);
  if (!wanted.empty())
    std::erase_if(files, [&](const std::string& file) { return !names_gguf(wanted, file); });
  return files;
}

bool has_checkpoint(const Repository& repository) {
  const auto is_weights = [](const RepositoryFile& file) {
    return file.name.ends_with(".safetensors") ||
           (file.name.starts_with("pytorch_model") && file.name.ends_with(".bin"));
  };
  return repository.find("config.json") != nullptr &&
         std::ranges::any_of(repository.files(), is_weights);
}

ModelSource source_in(std::unique_ptr<Repository> repository, const std::string& name,
                      const std::string& wanted_gguf) {
  ModelSource source{.name = name, .location = name};
  const std::vector<std::string> ggufs = ggufs_named(*repository, wanted_gguf);
  // A GGUF repository often has a config.json too, with next to nothing in it.
  if (wanted_gguf.empty() && (ggufs.empty() || has_checkpoint(*repository))) {
    const std::optional<Json> config = repository->read_json("config.json");
    if (!config) refuse("{}: has neither a config.json nor a GGUF file", name);
    source.config = {*config, Origin::model_file};
  } else if (ggufs.size() == 1) {
    source.gguf = ggufs.front();
  } else {
    refuse("{}: {}; name one of these files: {}", name,
           ggufs.empty() ? "no GGUF file matches" : "several GGUF files match",
           listed(ggufs.empty() ? gguf_models(*repository) : ggufs, "or"));
  }
  source.repository = std::move(repository);
  return source;
}

ModelSource source_at(const std::filesystem::path& path, const std::string& name) {
  const std::string extension = lower_case(path.extension().string());
  if (std::filesystem::is_directory(path)) return source_in(open_folder(path), name, "");
  if (extension == ".gguf")
    return source_in(open_folder(path.parent_path()), name, path.filename().string());
  const bool is_in_checkpoint = extension == ".safetensors" || path.filename() == "config.json";
  ModelSource source{
      .name = name,
      .location = is_in_checkpoint ? std::filesystem::path(name).parent_path().string() : ""};
  source.config = {Json::read(is_in_checkpoint ? path.parent_path() / "config.json" : path,
                              RepeatedKeys::last_wins),
                   Origin::model_file};
  if (extension == ".safetensors") source.safetensors = path.filename().string();
  if (is_in_checkpoint) source.repository = open_folder(path.parent_path());
  return source;
}

ModelSource source_on_hub(const HubId& id, const std::string& name, Notes& notes) {
  const std::optional<std::filesystem::path> snapshot = id.downloaded_snapshot();
  std::unique_ptr<Repository> local = snapshot ? open_folder(*snapshot, kSnapshotDepth) : nullptr;
  const bool has_config = local && id.gguf.empty() && local->find("config.json") != nullptr;
  if (local && (has_config ? has_checkpoint(*local) : ggufs_named(*local, id.gguf).size() == 1)) {
    return source_in(std::move(local), name, id.gguf);
  }
  try {
    return source_in(open_on_hub(id, notes), name, id.gguf);
  } catch (const UnavailableError&) {
    if (!has_config) throw;
    return source_in(std::move(local), name, id.gguf);
  }
}

}  // namespace

ModelSource source_of_preset(const Preset& preset) {
  const Json file = preset.read();
  // A config.json that was dropped into the folder as it is.
  if (file.find("model_type")) return {preset.name, ModelConfig{file, Origin::preset}};
  file.allow_only({"format_version", "description", "source", "aliases", "config"});
  ModelSource source{preset.name, ModelConfig{file.at("config"), Origin::preset}};
  for (const Json& alias :
       file.find("aliases") ? file.at("aliases").items() : std::vector<Json>()) {
    if (source.location.empty() && HubId::parse(alias.text())) source.location = alias.text();
  }
  return source;
}

ModelSource find_model(Settings& settings, Notes& notes) {
  const std::string typed = *settings.text("model");
  const std::filesystem::path path = *settings.path("model");
  std::error_code unreadable;
  const bool exists = std::filesystem::exists(path, unreadable);
  // A folder that only happens to share a preset's name does not hide the preset.
  const bool is_bare_folder = std::filesystem::is_directory(path, unreadable) &&
                              !std::filesystem::exists(path / "config.json", unreadable);
  if (exists && !is_bare_folder) return source_at(path, portable_name(typed));

  const Catalog presets("models");
  const std::optional<HubId> id = HubId::parse(typed);
  const bool may_be_preset = id ? id->repository == typed : typed.find('/') == std::string::npos;
  if (const std::optional<Preset> preset = may_be_preset ? presets.find(typed) : std::nullopt) {
    ModelSource source = source_of_preset(*preset);
    if (id) source.location = typed;
    return source;
  }
  if (exists) return source_at(path, portable_name(typed));
  if (id) {
    ModelSource source = source_on_hub(*id, typed, notes);
    source.is_on_hub = true;
    return source;
  }
  settings.fail(
      "model",
      fmt::format(
          "\"{}\" is not a file, a preset or a Hub id (org/name).{} See `attncost list models`.",
          typed, did_you_mean(typed, presets.names())));
}

}  // namespace attncost
