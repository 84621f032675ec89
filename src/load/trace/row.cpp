#include "attncost/load/trace/row.hpp"

#include <algorithm>
#include <charconv>

#include "attncost/core/error.hpp"
#include "attncost/load/names.hpp"
#include "attncost/load/quantity.hpp"

namespace attncost {
namespace {

constexpr std::size_t kLongestQuotedCell = 32;
constexpr std::size_t kMostSideCalls = 1000;

bool is_standard_tier(std::string_view tier) {
  return tier == "default" || tier == "standard" || tier == "auto" || tier == "on_demand" ||
         tier == "batch" || tier.ends_with("unspecified") || tier == "service_tier_standard";
}

Count count_in(std::string_view text) {
  Count count = 0;
  if (const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
      error == std::errc() && end == text.end()) {
    return count;
  }
  const std::optional<Wide> typed = parse_count(text);
  if (!typed || *typed > kMaxTokens)
    refuse("\"{}\" is not a count of tokens; write it like 1200",
           text.substr(0, kLongestQuotedCell));
  return static_cast<Count>(*typed);
}

// Logs use the same names for counts inside and outside the input and the output, so the total
// decides. Returns false if no reading adds up to it.
bool add_up_to(Tokens total, Tokens other_input, Tokens other_output, Usage& call) {
  const Tokens cached = call.cached();
  for (const Tokens input : {call.input, other_input}) {
    for (const Tokens output : {call.output, other_output}) {
      if (input < cached || input + output != total) continue;
      call.input = input;
      call.output = output;
      return true;
    }
  }
  return false;
}

}  // namespace

void TraceRow::clear() {
  counts.fill(kAbsent);
  for (std::string* text : {&model, &id, &object, &type, &unpriced_terms}) text->clear();
  created = 0;
  hashes.clear();
  side_calls.clear();
  has_usage_object = has_stream_id = is_batch = is_audio = lasts_an_hour = false;
}

void TraceRow::set_count(Field field, Count count) {
  if (field == Field::created) created = count;
  if (static_cast<std::size_t>(field) >= kCountFields) return;
  if (count < 0 || count > kMaxTokens)
    refuse("{} is not a count of tokens from 0 to a billion", count);
  // LiteLLM gives some counts under two names, and audio is counted for input and for output.
  Count& kept = counts[static_cast<std::size_t>(field)];
  kept = std::max(kept, count);
}

void TraceRow::set_text(Field field, std::string_view text) {
  text = trimmed(text);
  if (text.empty()) return;
  if (static_cast<std::size_t>(field) < kCountFields) return set_count(field, count_in(text));
  if (field == Field::model) model = text;
  if (field == Field::id || field == Field::stream_id) id = text;
  if (field == Field::stream_id) has_stream_id = true;
  if (field == Field::object) object = text;
  if (field == Field::type) type = text;
  if (field == Field::modality) is_audio = lower_case(text) == "audio";
  if (field == Field::lifetime) lasts_an_hour = text == "1h";
  if (field == Field::batch) is_batch |= lower_case(text) == "true";
  if (field == Field::speed && text == "fast") unpriced_terms = R"(the speed "fast")";
  if (field == Field::region && text == "us") unpriced_terms = R"(the inference_geo "us")";
  if (field == Field::service_tier) {
    const std::string tier = lower_case(text);
    is_batch |= tier == "batch";
    if (!is_standard_tier(tier))
      unpriced_terms = fmt::format("the service tier \"{}\"", text.substr(0, kLongestQuotedCell));
  }
}

void TraceRow::add_part(const TraceRow& part) {
  if (part.is_audio) set_count(Field::audio, std::max<Count>(part.count(Field::of_modality), 0));
  if (part.lasts_an_hour)
    set_count(Field::write_hour, std::max<Count>(part.count(Field::input), 0));
  // Anthropic leaves these iterations out of the usage that lists them.
  if (part.type != "compaction" && part.type != "advisor_message") return;
  if (side_calls.size() == kMostSideCalls)
    refuse("it has more than the limit of {} iterations", kMostSideCalls);
  side_calls.push_back({part.usage(), part.model});
}

Usage TraceRow::usage() const {
  using enum Field;
  const auto has = [&](Field field) { return count(field) != kAbsent; };
  const auto of = [&](Field field) { return Tokens(std::max<Count>(count(field), 0)); };
  const auto names = [&](std::string_view maker) {
    return lower_case(this->model).find(maker) != std::string::npos;
  };
  if (!has(prompt) && !has(input))
    refuse("it has no count of input tokens, such as input_tokens or usage.prompt_tokens");
  // An embedding's usage has no output, and its total says so.
  if (!has(output) && !has(total))
    refuse("it has no count of output tokens, such as output_tokens or usage.completion_tokens");
  if (of(audio) > Tokens()) refuse("it has audio tokens, whose prices are not modelled");
  if (!unpriced_terms.empty())
    refuse("{} has prices of its own, which are not modelled", unpriced_terms);

  Usage call{.batch = is_batch};
  call.cache_read = std::max(of(read_inside), of(read_outside));
  call.cache_write_hour = of(write_hour);
  call.cache_write =
      std::max(std::max(of(write_inside), of(write_outside)) - of(write_hour), of(write_minutes));
  const Tokens cached = call.cached();
  const Tokens stated = of(tool_prompt) + of(has(prompt) ? prompt : input);
  call.input = has(prompt) ? stated : stated + of(read_outside) + of(write_outside);
  call.output = has(output) || has(thoughts) ? of(output) + of(thoughts)
                                             : std::max(of(total) - call.input, Tokens());
  const Tokens other_input = call.input == stated ? stated + cached : stated;
  const Tokens other_output =
      has(output) && has(thoughts) ? of(output) : call.output + of(reasoning);
  if (!has(total)) {
    if (has(prompt) && has(reasoning) && names("grok")) call.output += of(reasoning);
  } else if (!add_up_to(of(total), other_input, other_output, call) &&
             of(total) > call.input + call.output) {
    // Gemini's thinking shows only in the total, where its usage is put in another's terms.
    if (!names("gemini")) {
      refuse(
          "its total has {} tokens that no other count holds; add them as cache_read_input_tokens "
          "or reasoning_tokens",
          (of(total) - call.input - call.output).value());
    }
    call.output = of(total) - call.input;
  }
  if (cached > call.input) refuse("it has more cached tokens than input tokens");
  return call;
}

}  // namespace attncost
