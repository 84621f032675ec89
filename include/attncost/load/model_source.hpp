#pragma once

#include <memory>
#include <optional>
#include <string>

#include "attncost/load/catalog.hpp"
#include "attncost/load/checkpoint/repository.hpp"
#include "attncost/load/family/build.hpp"

namespace attncost {

// What --model names: a config, perhaps with its checkpoint, or a GGUF file.
struct ModelSource {
  std::string name;
  std::optional<ModelConfig> config;
  std::unique_ptr<Repository> repository;  // may be null beside a config
  std::string gguf;                        // a file of the repository, if there is no config
  std::string safetensors;                 // a file of the repository, if one was named
  std::string location;                    // a Hub id or a path, for a server to load; may be empty
  bool is_on_hub = false;
};

ModelSource source_of_preset(const Preset& preset);
// A path, then a preset, then the local Hugging Face cache, then the Hub.
ModelSource find_model(Settings& settings, Notes& notes);

}  // namespace attncost
