#include "attncost/core/traffic.hpp"

#include <algorithm>
#include <bit>

namespace attncost {
namespace {

constexpr int kBucketBits = 10;
constexpr Count kBucketsInAnOctave = Count{1} << kBucketBits;
// Traces number their blocks from 0, so this is exact for up to 67 million of them.
constexpr std::size_t kBlockSlots = std::size_t{1} << 26;

Count bucket_index(Count length) {
  const int shift = std::max(
      static_cast<int>(std::bit_width(static_cast<std::uint64_t>(length))) - kBucketBits - 1, 0);
  return shift * kBucketsInAnOctave + (length >> shift);
}

Count longest_in_bucket(Count index) {
  const Count shift = std::max<Count>(index / kBucketsInAnOctave - 1, 0);
  return ((index - shift * kBucketsInAnOctave + 1) << shift) - 1;
}

}  // namespace

void LengthHistogram::add(Tokens sum, Count lengths) {
  const Tokens length = lengths == 1 ? sum : Tokens(ceil_div(sum.value(), lengths));
  const Count index = bucket_index(length.value());
  if (index >= std::ssize(counts_)) counts_.resize(index + 1);
  counts_[index] += lengths;
  count_ += lengths;
  sum_ += sum;
  longest_ = std::max(longest_, length);
}

std::vector<LengthHistogram::Bucket> LengthHistogram::buckets() const {
  std::vector<Bucket> filled;
  for (Count index = 0; index < std::ssize(counts_); ++index) {
    if (counts_[index] > 0)
      filled.push_back({std::min(Tokens(longest_in_bucket(index)), longest_), counts_[index]});
  }
  return filled;
}

Tokens LengthHistogram::percentile(Count percent) const {
  Count rank = ceil_div(count_ * percent, 100);
  for (const Bucket& bucket : buckets()) {
    rank -= bucket.count;
    if (rank <= 0) return bucket.length;
  }
  return longest_;
}

void TrafficCounter::add(const LoggedCall& call) {
  const Tokens input = call.usage.input;
  traffic.inputs.add(input, call.requests);
  traffic.outputs.add(call.usage.output, call.requests);
  traffic.totals.add(input + call.usage.output, call.requests);
  traffic.has_sums |= call.requests > 1;
  if (call.block_hashes.empty()) return;

  seen_blocks_.resize(kBlockSlots);
  const auto is_seen = [&](std::uint64_t hash) -> bool { return seen_blocks_[hash % kBlockSlots]; };
  const Count leading =
      std::ranges::find_if_not(call.block_hashes, is_seen) - call.block_hashes.begin();
  for (const std::uint64_t hash : call.block_hashes) seen_blocks_[hash % kBlockSlots] = true;
  // Blocks are a power of two long, and only a prompt's last one is short.
  const auto block = std::bit_ceil(
      static_cast<std::uint64_t>(ceil_div(input.value(), std::ssize(call.block_hashes))));
  traffic.hashed_input += input;
  traffic.repeated_input += std::min(input, Tokens(static_cast<Count>(block)) * leading);
}

}  // namespace attncost
