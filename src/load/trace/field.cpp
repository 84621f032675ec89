#include "attncost/load/trace/field.hpp"

#include <array>
#include <unordered_map>

#include "attncost/load/choice.hpp"

namespace attncost {
namespace {

constexpr std::size_t kLongestKey = 32;

constexpr auto kDetailFields = std::to_array<Choice<Field>>({
    {"cache_read", Field::read_inside},
    {"cache_creation", Field::write_inside},
    {"reasoning", Field::reasoning},
    {"audio", Field::audio},
    {"priority", Field::tier_count},
    {"flex", Field::tier_count},
});

const std::unordered_map<std::string_view, Field>& fields_by_key() {
  using enum Field;
  static const std::unordered_map<std::string_view, Field> kFields{
      {"prompttokens", prompt},
      {"prompttokencount", prompt},
      {"contexttokens", prompt},
      {"requesttokens", prompt},
      {"inputlength", prompt},
      {"inputtokens", input},
      {"cachedtokens", read_inside},
      {"cachedcontenttokencount", read_inside},
      {"promptcachehittokens", read_inside},
      {"cachereadtokens", read_inside},
      {"cachedinputtokens", read_inside},
      {"inputcachedtokens", read_inside},
      {"cachewritetokens", write_inside},
      {"inputcachewritetokens", write_inside},
      {"cachecreationtokens", write_inside},
      {"cachereadinputtokens", read_outside},
      {"cachecreationinputtokens", write_outside},
      {"cachewriteinputtokens", write_outside},
      {"ephemeral5minputtokens", write_minutes},
      {"ephemeral1hinputtokens", write_hour},
      {"tooluseprompttokencount", tool_prompt},
      {"outputtokens", output},
      {"completiontokens", output},
      {"candidatestokencount", output},
      {"generatedtokens", output},
      {"responsetokens", output},
      {"outputlength", output},
      {"thoughtstokencount", thoughts},
      {"reasoningtokens", reasoning},
      {"totaltokens", total},
      {"totaltokencount", total},
      {"audiotokens", audio},
      {"inputaudiotokens", audio},
      {"inputcachedaudiotokens", audio},
      {"outputaudiotokens", audio},
      {"tokencount", of_modality},
      {"nummodelrequests", requests},
      {"model", model},
      {"modelversion", model},
      {"modelid", model},
      {"modelname", model},
      {"id", id},
      {"responseid", stream_id},
      {"object", object},
      {"created", created},
      {"createdat", created},
      {"type", type},
      {"modality", modality},
      {"ttl", lifetime},
      {"servicetier", service_tier},
      {"traffictype", service_tier},
      {"speed", speed},
      {"inferencegeo", region},
      {"batch", batch},
      {"customid", batch_id},
      {"hashids", hashes},
      {"message", envelope},
      {"response", envelope},
      {"body", envelope},
      {"result", envelope},
      {"usage", usage},
      {"usagemetadata", usage},
      {"prompttokensdetails", usage},
      {"inputtokensdetails", usage},
      {"completiontokensdetails", usage},
      {"outputtokensdetails", usage},
      {"candidatestokensdetails", usage},
      {"responsetokensdetails", usage},
      {"cachedetails", usage},
      {"iterations", usage},
      {"inputtokendetails", details},
      {"outputtokendetails", details},
      {"cachecreation", usage},
      {"cachecreationtokendetails", usage}};
  return kFields;
}

}  // namespace

std::optional<Field> field_named(std::string_view key) {
  std::array<char, kLongestKey> plain{};
  std::size_t size = 0;
  for (const char c : key) {
    if (c == '_' || c == ' ' || c == '-') continue;
    if (size == plain.size()) return std::nullopt;
    plain[size++] = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  const auto& fields = fields_by_key();
  const auto found = fields.find({plain.data(), size});
  return found == fields.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Field> detail_named(std::string_view key) {
  const std::optional<Field> own = find_choice(kDetailFields, key);
  return own ? own : field_named(key);
}

}  // namespace attncost
