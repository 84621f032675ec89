#include "attncost/load/checkpoint/safetensors.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <set>

#include "attncost/core/error.hpp"
#include "attncost/core/wording.hpp"
#include "attncost/load/checkpoint/split_name.hpp"
#include "attncost/load/checkpoint/tensor_roles.hpp"
#include "attncost/load/choice.hpp"

namespace attncost {
namespace {

constexpr Count kLengthBytes = 8;
// The format's own limit is for one file. Ours is for all the headers of a checkpoint.
constexpr Count kLargestHeaders = 100'000'000;
constexpr std::array kFloats{kBf16, kFp16, kFp32};

constexpr auto kTensorTypes = std::to_array<Choice<DType>>({
    {"BF16", kBf16},
    {"F16", kFp16},
    {"F32", kFp32},
    {"F64", {"fp64", 8}},
    {"F8_E4M3", kFp8},
    {"F8_E5M2", kFp8},
    {"F8_E8M0", kFp8},
    {"F8_E4M3FNUZ", kFp8},
    {"F8_E5M2FNUZ", kFp8},
    {"F6_E2M3", {"fp6", 3, 4}},
    {"F6_E3M2", {"fp6", 3, 4}},
    {"F4", {"fp4", 1, 2}},
    {"I8", kInt8},
    {"U8", kInt8},
    {"BOOL", kBool},
    {"I16", {"int16", 2}},
    {"U16", {"int16", 2}},
    {"I32", kInt32},
    {"U32", kInt32},
    {"I64", kInt64},
    {"U64", kInt64},
});

std::set<std::string> indexed_files(Repository& repository) {
  std::set<std::string> names;
  if (const std::optional<Json> index = repository.read_json("model.safetensors.index.json")) {
    for (const auto& [tensor, file] : index->at("weight_map").members()) names.insert(file.text());
  }
  return names;
}

// The same for every shard of a set.
std::string first_shard(const std::string& name) {
  const std::optional<SplitName> split = SplitName::parse(name);
  return split ? split->name_of(1) : name;
}

// Without an index, the shards' own names say how many there must be.
std::set<std::string> unindexed_files(const Repository& repository, const std::string& named,
                                      Notes& notes) {
  std::set<std::string> names;
  std::optional<SplitName> set;
  const auto is_usual = [](const std::string& name) {
    return name.starts_with("model-") && name.ends_with(".safetensors");
  };
  // Shards can be numbered in a way that names no set, such as model-1-of-2.
  const bool takes_all = named.empty() || (is_usual(named) && !SplitName::parse(named) &&
                                           named.find("-of-") != std::string::npos);
  for (const RepositoryFile& file : repository.files()) {
    if (takes_all ? !is_usual(file.name) : first_shard(file.name) != first_shard(named)) continue;
    names.insert(file.name);
    const std::optional<SplitName> split = SplitName::parse(file.name);
    if (split && set && split->name_of(1) != set->name_of(1)) {
      notes.warn(
          fmt::format("{} and {} are of two checkpoints, so the weights are sized from the config. "
                      "Name one in --model.",
                      set->name_of(set->part), file.name));
      return {};
    }
    if (split) set = split;
  }
  if (!set) return names;
  const Count first = names.contains(set->name_of(0)) ? 0 : 1;
  for (Count part = 0; part < set->parts; ++part) names.insert(set->name_of(first + part));
  return names;
}

// Only the files that an engine would open: a repository may hold a second copy of the weights,
// such as consolidated.safetensors, beside them.
std::vector<std::string> weight_files(Repository& repository, const std::string& named,
                                      Notes& notes) {
  if (named.empty() && repository.find("model.safetensors") != nullptr)
    return {"model.safetensors"};
  std::set<std::string> names = indexed_files(repository);
  if (named.empty() ? names.empty() : !names.contains(named))
    names = unindexed_files(repository, named, notes);
  for (const std::string& name : names) {
    if (repository.find(name) != nullptr) continue;
    notes.warn(fmt::format("{} is missing, so the weights are sized from the config.", name));
    return {};
  }
  return {names.begin(), names.end()};
}

std::optional<std::vector<ByteRange>> header_ranges(Repository& repository,
                                                    const std::vector<std::string>& files) {
  std::vector<ByteRange> ranges;
  for (const std::string& file : files) ranges.push_back({file, 0, kLengthBytes});
  const std::vector<std::string> prefixes = repository.read(ranges);
  std::uint64_t room = kLargestHeaders;
  for (std::size_t at = 0; at < ranges.size(); ++at) {
    if (prefixes[at] == "version ") return std::nullopt;  // a Git LFS pointer
    std::uint64_t length = 0;
    std::memcpy(&length, prefixes[at].data(), std::min(prefixes[at].size(), sizeof length));
    const Count size = repository.find(files[at])->size.value_or(kLargestCheckpoint);
    if (length == 0 || length > room || static_cast<Count>(length) > size - kLengthBytes) {
      refuse("{}: damaged or cut short: it claims a header of {} bytes; download it again",
             repository.label(files[at]), length);
    }
    room -= length;
    ranges[at] = {files[at], kLengthBytes, static_cast<Count>(length)};
  }
  return ranges;
}

struct Entry {
  DType dtype;
  Count elements;
};

Entry read_entry(const Json& entry, Count data_bytes) {
  const Json type = entry.at("dtype");
  const std::optional<DType> known = find_choice(kTensorTypes, type.text());
  if (!known) type.fail(fmt::format("\"{}\" is not a known dtype", type.text()));
  Wide elements = 1;
  for (const Json& side : entry.at("shape").items()) {
    elements *= side.count(0, kLargestCheckpoint);
    if (elements > kLargestCheckpoint) entry.fail("damaged: its shape is absurdly large");
  }
  const std::vector<Json> offsets = entry.at("data_offsets").items();
  if (offsets.size() != 2) entry.fail("damaged: data_offsets must be a start and an end");
  const Count end = offsets[1].count(0, kLargestCheckpoint);
  if (known->bytes(elements) != Bytes(end - offsets[0].count(0, end)))
    entry.fail("damaged: its shape and its offsets disagree");
  if (end > data_bytes)
    entry.fail("lies past the end of the file, which is cut short; download it again");
  return {*known, static_cast<Count>(elements)};
}

void mark_usual_dtype(SafetensorsWeights& weights) {
  Wide most = 0;
  for (const DType dtype : kFloats) {
    Wide elements = 0;
    for (const StoredTensor& tensor : weights.tensors) {
      if (tensor.stored_as.dtype == dtype && !tensor.stored_as.is_scale)
        elements += tensor.elements;
    }
    if (elements > most) weights.dtype = dtype;
    most = std::max(most, elements);
  }
  for (StoredTensor& tensor : weights.tensors) {
    tensor.follows_dtype = tensor.stored_as.dtype == weights.dtype && !tensor.stored_as.is_scale;
  }
}

}  // namespace

std::optional<SafetensorsWeights> read_safetensors(Repository& repository, const std::string& named,
                                                   const Model& model, Notes& notes) {
  const std::vector<std::string> files = weight_files(repository, named, notes);
  if (files.empty()) return std::nullopt;
  const std::optional<std::vector<ByteRange>> ranges = header_ranges(repository, files);
  if (!ranges) {
    notes.warn(
        "The safetensors files are Git LFS pointers, so the weights are sized from the config.");
    return std::nullopt;
  }

  SafetensorsWeights weights;
  const TensorRoles roles(model);
  const std::vector<std::string> headers = repository.read(*ranges);
  for (std::size_t at = 0; at < files.size(); ++at) {
    const Count data_bytes = repository.find(files[at])->size.value_or(kLargestCheckpoint) -
                             kLengthBytes - (*ranges)[at].length;
    for (const auto& [name, json] :
         Json::parse(headers[at], repository.label(files[at]), RepeatedKeys::last_wins).members()) {
      if (name == "__metadata__") continue;
      const Entry entry = read_entry(json, data_bytes);
      if (const auto tensor = roles.classify(name, entry.dtype, entry.elements))
        weights.tensors.push_back(*tensor);
    }
  }
  mark_usual_dtype(weights);
  return weights;
}

}  // namespace attncost
