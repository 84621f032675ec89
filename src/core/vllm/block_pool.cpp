#include "attncost/core/vllm/block_pool.hpp"

#include <algorithm>

#include "attncost/core/overloaded.hpp"

namespace attncost::vllm {
namespace {

// Sparse attention's kernels keep 8-bit values with an fp32 scale for each of this many.
constexpr std::int32_t kScaledRun = 128;

// Layers whose pages are alike. vLLM calls each a type of cache.
struct Bucket {
  std::vector<CacheStream> streams;
  std::vector<DType> dtypes;
  Bytes state;  // of one sequence in one layer, if the layer is recurrent
  std::size_t reach_case;
  Count layers;

  [[nodiscard]] Bytes bytes_for(Count tokens) const {
    Bytes sum;
    for (std::size_t at = 0; at < streams.size(); ++at)
      sum += streams[at].term(1, tokens, dtypes[at]).bytes();
    return sum;
  }
};

Bucket bucket_of(const Mixer& mixer, const Scenario& scenario, const Shard& shard,
                 const VllmRuntime& runtime, Count layers) {
  Bucket bucket{streams_of(mixer, shard), {}, {}, 0, layers};
  bucket.dtypes.assign(bucket.streams.size(), scenario.precision.cache);
  if (!bucket.streams.empty()) bucket.reach_case = bucket.streams.front().reach.index();
  if (const auto* latent = std::get_if<LatentAttention>(&mixer);
      latent != nullptr && latent->indexer) {
    if (latent->indexer->owns_keys)
      bucket.dtypes.back() = {"fp8 with scales", kScaledRun + 4, kScaledRun};
    if (scenario.precision.cache == kFp8) {
      const auto bytes = latent->latent_dim + ceil_div(latent->latent_dim, kScaledRun) * 4 +
                         latent->rotary_dim * 2;
      bucket.dtypes.front() = {"fp8 latent, 16-bit rotary part", static_cast<std::int32_t>(bytes),
                               static_cast<std::int32_t>(latent->latent_dim + latent->rotary_dim)};
    }
  }
  if (const auto* recurrent = std::get_if<Recurrent>(&mixer)) {
    const bool is_wide = !runtime.state_follows_dtype ||
                         recurrent->scan == Scan::delta_rule_per_key ||
                         runtime.rules_for(scenario.model->type).state_in_fp32;
    const Recurrent kept = recurrent->as_served(
        is_wide || recurrent->scan == Scan::none ? recurrent->state_dtype : std::nullopt);
    bucket.state = total_of(states_of(kept, shard, 1, scenario.precision.model));
  }
  return bucket;
}

std::vector<Bucket> buckets_of(const Scenario& scenario, const Shard& shard,
                               const VllmRuntime& runtime) {
  constexpr Count kProbeTokens = 1 << 16;
  std::vector<Bucket> buckets;
  for (const LayerGroup& group : scenario.model->groups) {
    for (const Mixer& mixer : group.mixers) {
      Bucket bucket = bucket_of(mixer, scenario, shard, runtime, shard.layers_of(group));
      if (bucket.layers == 0 || (bucket.streams.empty() && bucket.state == Bytes())) continue;
      const auto twin = std::ranges::find_if(buckets, [&](const Bucket& known) {
        return known.reach_case == bucket.reach_case && known.state == bucket.state &&
               known.bytes_for(kProbeTokens) == bucket.bytes_for(kProbeTokens);
      });
      if (twin == buckets.end()) {
        buckets.push_back(std::move(bucket));
      } else {
        twin->layers += bucket.layers;
      }
    }
  }
  return buckets;
}

// Each type is cut into groups of this many layers, and its last group is padded. Types that are
// all kept in full need no groups.
std::optional<Count> group_size(const std::vector<Bucket>& buckets) {
  const auto is_full = [](const Bucket& bucket) {
    return bucket.reach_case == 0 && bucket.state == Bytes();
  };
  if (buckets.size() < 2 || std::ranges::all_of(buckets, is_full)) return std::nullopt;
  const Count fewest = std::ranges::min_element(buckets, {}, &Bucket::layers)->layers;
  const Count most = std::ranges::max_element(buckets, {}, &Bucket::layers)->layers;
  return 2 * most < 3 * fewest ? most : fewest;
}

Count tokens_charged(const Reach& reach, const Scenario& scenario, Count in_flight, Count block) {
  const Count length = scenario.length().value();
  return match(
      reach,
      [&](const FullReach&) {
        return round_up(ceil_div(length, scenario.parallelism.context), block);
      },
      [&](const ChunkReach& chunk) {
        return round_up(std::min(chunk.tokens + in_flight, length), block);
      },
      // One block more, since a window need not start where a block does.
      [&](const WindowReach&) {
        return round_up(std::min(tokens_needed(reach, scenario.length()) - 1 + in_flight, length),
                        block) +
               block;
      });
}

}  // namespace

Blocks blocks_for(const Scenario& scenario, const Shard& shard, const VllmRuntime& runtime,
                  Tokens step) {
  const std::vector<Bucket> buckets = buckets_of(scenario, shard, runtime);
  Blocks blocks{.block_tokens = scenario.cache.block_size, .groups = 0};
  Bytes page;
  Bytes state;
  for (const Bucket& bucket : buckets) {
    page = std::max(page, bucket.bytes_for(blocks.block_tokens));
    state = std::max(state, bucket.state);
  }
  // All pages are one size, so a block grows until its page can hold a recurrent state.
  if (page > Bytes() && state > page) {
    const auto times = static_cast<Count>((state + page - Bytes(1)).value() / page.value());
    blocks.block_tokens *= times;
    page = page * times;
  }
  page = std::max(page, state);

  const std::optional<Count> size = group_size(buckets);
  const Count in_flight =
      step.value() * (runtime.batches_in_flight + scenario.parallelism.pipeline - 1);
  const Confidence confidence = std::max(scenario.model->confidence,
                                         state > Bytes() ? Confidence::assumed : Confidence::exact);
  for (const Bucket& bucket : buckets) {
    const Count padded = round_up(bucket.layers, size.value_or(1));
    const auto charge = [&](Term term) {
      term.copies = {padded == bucket.layers ? "layers" : "layers with padding", padded};
      term.confidence = confidence;
      blocks.cache.terms.push_back(term);
    };
    for (std::size_t at = 0; at < bucket.streams.size(); ++at) {
      const CacheStream& stream = bucket.streams[at];
      charge(stream.term(scenario.batch,
                         tokens_charged(stream.reach, scenario, in_flight, blocks.block_tokens),
                         bucket.dtypes[at]));
    }
    if (bucket.state > Bytes()) {
      charge({"pages of recurrent state",
              Kind::recurrent_state,
              {{"batch", scenario.batch},
               {"pages", runtime.state_blocks},
               {"bytes", static_cast<Count>(page.value())}},
              kByte});
    }
    blocks.groups += size ? padded / *size : 0;
    blocks.block_bytes +=
        size ? Bytes()
             : std::max(bucket.state, bucket.bytes_for(blocks.block_tokens)) * bucket.layers;
  }
  if (size) blocks.block_bytes = page * *size;
  blocks.groups = std::max<Count>(blocks.groups, 1);

  blocks.per_request = Bytes(total_of(blocks.cache.terms).value() / scenario.batch);
  blocks.cache.wasted = wasted_by(blocks.cache.terms, scenario, shard);
  return blocks;
}

}  // namespace attncost::vllm
