#include "attncost/load/checkpoint/gguf.hpp"

#include <algorithm>
#include <cstring>

#include "attncost/core/error.hpp"
#include "attncost/core/ggml.hpp"
#include "attncost/load/checkpoint/split_name.hpp"
#include "attncost/load/checkpoint/stored_tensor.hpp"
#include "attncost/load/names.hpp"

namespace attncost {
namespace {

constexpr Count kLargestHeader = Count{256} << 20;
constexpr Count kMostEntries = 1 << 17;  // of metadata keys, or of tensors
constexpr Count kMostKeptKeys = 512;
constexpr Count kLongestName = 65'535;
constexpr Count kLongestTensorName = 256;
constexpr Count kMostSides = 4;
constexpr Count kMostParts = 1000;
constexpr std::uint32_t kStringType = 8;
constexpr std::uint32_t kArrayType = 9;

// Reads forward through a file, holding one block of it at a time.
class Cursor {
 public:
  Cursor(Repository& repository, const RepositoryFile& file)
      : repository_(repository), name_(file.name), size_(file.size.value_or(kLargestCheckpoint)) {}

  [[nodiscard]] Count position() const { return position_; }
  [[nodiscard]] Count size() const { return size_; }
  [[noreturn]] void fail(std::string_view problem) const {
    refuse("{}: {}", repository_.label(name_), problem);
  }
  [[noreturn]] void damaged(std::string_view problem) const {
    fail(fmt::format("damaged or cut short: {}; download it again", problem));
  }

  void skip(Count bytes) {
    position_ += bytes;
    if (position_ > size_) damaged("the header runs past the end of the file");
    if (position_ > kLargestHeader) damaged("the header is past the limit of 256 MiB");
  }

  std::string_view take(Count bytes) {
    const Count start = position_;
    skip(bytes);
    if (position_ > block_start_ + std::ssize(block_)) {
      const ByteRange range{name_, start,
                            std::min(std::max(bytes, repository_.read_ahead()), size_ - start)};
      block_ = std::move(repository_.read({&range, 1}).front());
      block_start_ = start;
      if (std::ssize(block_) < bytes) damaged("the header runs past the end of the file");
    }
    return {block_.data() + (start - block_start_), static_cast<std::size_t>(bytes)};
  }

  template <class Value>
  Value read() {
    Value value{};
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  Count length(Count most) {
    const auto value = read<std::uint64_t>();
    if (value > static_cast<std::uint64_t>(most))
      damaged(fmt::format("a size of {} is absurd", value));
    return static_cast<Count>(value);
  }

  std::string text(Count longest) { return std::string(take(length(longest))); }

  double number(std::uint32_t type) {
    switch (type) {
      case 0:
      case 7:
        return read<std::uint8_t>();
      case 1:
        return read<std::int8_t>();
      case 2:
        return read<std::uint16_t>();
      case 3:
        return read<std::int16_t>();
      case 4:
        return read<std::uint32_t>();
      case 5:
        return read<std::int32_t>();
      case 6:
        return read<float>();
      case 10:
        return static_cast<double>(read<std::uint64_t>());
      case 11:
        return static_cast<double>(read<std::int64_t>());
      case 12:
        return read<double>();
      default:
        damaged(fmt::format("{} is not a type of metadata", type));
    }
  }

 private:
  Repository& repository_;
  std::string name_;
  Count size_;
  Count position_ = 0;
  Count block_start_ = 0;
  std::string block_;
};

// The tokenizer's strings and scores are stepped over, never copied.
std::vector<double> read_value(Cursor& cursor, std::uint32_t type) {
  Count count = 1;
  if (type == kArrayType) {
    type = cursor.read<std::uint32_t>();
    count = cursor.length(kLargestHeader);
  }
  std::vector<double> numbers;
  if (type == kStringType) {
    for (; count > 0; --count) cursor.skip(cursor.length(kLargestHeader));
  } else if (count > kMaxLayers) {
    const Count start = cursor.position();
    cursor.number(type);
    cursor.skip((count - 1) * (cursor.position() - start));
  } else {
    for (; count > 0; --count) numbers.push_back(cursor.number(type));
  }
  return numbers;
}

void read_metadata(Cursor& cursor, Count keys, GgufHeader& header) {
  for (; keys > 0; --keys) {
    const std::string key = cursor.text(kLongestName);
    const auto type = cursor.read<std::uint32_t>();
    if (key == "general.architecture" && type == kStringType) {
      header.architecture = cursor.text(kLongestTensorName);
    } else if (std::vector<double> numbers = read_value(cursor, type); !numbers.empty()) {
      if (std::ssize(header.numbers) == kMostKeptKeys) cursor.damaged("it has too many keys");
      header.numbers.try_emplace(key, std::move(numbers));
    }
  }
}

// Returns where the tensor's data ends, counted from the start of all data.
Count read_tensor(Cursor& cursor, GgufHeader& header) {
  GgufTensor tensor{cursor.text(kLongestTensorName), {}, kFp32, 1};
  const auto sides = cursor.read<std::uint32_t>();
  if (sides < 1 || sides > kMostSides)
    cursor.damaged(fmt::format("{} has {} dimensions", tensor.name, sides));
  for (std::uint32_t side = 0; side < sides; ++side) {
    tensor.sides.push_back(cursor.length(kLargestCheckpoint / tensor.elements));
    if (tensor.sides.back() == 0) cursor.damaged(tensor.name + " is empty");
    tensor.elements *= tensor.sides.back();
  }
  const auto type = cursor.read<std::uint32_t>();
  const std::optional<DType> dtype = ggml_type(type);
  if (!dtype)
    cursor.fail(fmt::format("{} has the ggml type {}, which this release does not know",
                            tensor.name, type));
  if (tensor.sides.front() % dtype->block_elements != 0)
    cursor.damaged(tensor.name + " has rows that are not whole blocks");
  tensor.dtype = *dtype;
  const Count end =
      cursor.length(kLargestCheckpoint) + static_cast<Count>(dtype->bytes(tensor.elements).value());
  header.tensors.push_back(std::move(tensor));
  return end;
}

void read_part(Repository& repository, const std::string& name, GgufHeader& header) {
  const RepositoryFile* file = repository.find(name);
  if (file == nullptr)
    refuse("{}: this part of the model is missing; download it", repository.label(name));
  Cursor cursor(repository, *file);
  const std::string_view magic = cursor.take(4);
  if (magic == "vers")
    cursor.fail("this is a Git LFS pointer, not the file itself; run `git lfs pull`");
  if (magic != "GGUF") cursor.fail("not a GGUF file");
  const auto version = cursor.read<std::uint32_t>();
  if (version != 2 && version != 3)
    cursor.fail("only little-endian GGUF files of version 2 and 3 can be read");
  const Count tensors = cursor.length(kMostEntries - std::ssize(header.tensors));
  read_metadata(cursor, cursor.length(kMostEntries), header);
  Count data_bytes = 0;
  for (Count count = 0; count < tensors; ++count)
    data_bytes = std::max(data_bytes, read_tensor(cursor, header));
  if (cursor.position() + data_bytes > cursor.size())
    cursor.damaged("its tensors run past the end of the file");
}

}  // namespace

GgufHeader read_gguf(Repository& repository, const std::string& name) {
  GgufHeader header{repository.label(name)};
  const std::optional<SplitName> split = SplitName::parse(name);
  const Count parts = split ? std::clamp<Count>(split->parts, 1, kMostParts) : 1;
  for (Count part = 1; part <= parts; ++part)
    read_part(repository, split ? split->name_of(part) : name, header);
  const auto expected = header.numbers.find("split.count");
  if (expected != header.numbers.end() && expected->second.front() > static_cast<double>(parts)) {
    refuse(
        "{}: is one of {} parts; name them like model-00001-of-00002.gguf, so that all are found",
        header.label, expected->second.front());
  }
  return header;
}

std::vector<std::string> gguf_models(const Repository& repository) {
  std::vector<std::string> names;
  for (const RepositoryFile& file : repository.files()) {
    const std::string lower = lower_case(file.name);
    const std::optional<SplitName> split = SplitName::parse(file.name);
    if (lower.ends_with(".gguf") && lower.find("mmproj") == std::string::npos &&
        (!split || split->part == 1))
      names.push_back(file.name);
  }
  return names;
}

}  // namespace attncost
