#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace attncost {

// What a log's key or column means. Providers differ on what their totals hold.
enum class Field : std::uint8_t {
  prompt,  // cached tokens are inside it
  input,   // the same, unless the row has the fields that lie outside it
  // Where cached tokens lie by their name. A total that says otherwise is believed.
  read_inside,
  write_inside,
  read_outside,
  write_outside,
  write_minutes,  // part of the writes
  write_hour,     // the other part
  tool_prompt,    // outside the prompt
  output,
  thoughts,   // outside the output
  reasoning,  // inside it, but for xAI
  total,
  audio,
  of_modality,
  requests,  // that the row sums up
  // Not counts.
  model,
  id,
  stream_id,
  created,
  object,
  type,
  modality,
  lifetime,
  service_tier,
  tier_count,  // its key names a service tier
  speed,
  region,
  batch,
  batch_id,
  hashes,
  // Objects that hold the above.
  envelope,
  usage,    // or a list of its parts
  details,  // LangChain's, which has keys of its own
};
inline constexpr std::size_t kCountFields = static_cast<std::size_t>(Field::model);

// Ignores case, spaces and underscores.
std::optional<Field> field_named(std::string_view key);
// For a key of `details`. These are words too common to be taken anywhere else.
std::optional<Field> detail_named(std::string_view key);

}  // namespace attncost
