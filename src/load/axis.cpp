#include "attncost/load/axis.hpp"

#include <cctype>

#include "attncost/core/error.hpp"
#include "attncost/load/names.hpp"
#include "attncost/load/quantity.hpp"

namespace attncost {
namespace {

constexpr Count kMillion = 1'000'000;
constexpr Count kLargestEnd = 1'000'000'000'000;

std::optional<Wide> millionths_in(std::string_view text) {
  const std::optional<Wide> whole = parse_count(text);
  if (whole) return *whole <= kLargestEnd ? std::optional(*whole * kMillion) : std::nullopt;
  const std::optional<Decimal> fraction = parse_decimal(text);
  return fraction && fraction->as_double() <= kLargestEnd ? fraction->whole_times(kMillion)
                                                          : std::nullopt;
}

std::string from_millionths(Wide value) {
  if (value % kMillion == 0) return std::to_string(static_cast<Count>(value / kMillion));
  return fmt::format("{}", static_cast<double>(value) / kMillion);
}

// ../model is a path.
bool is_range(std::string_view value) {
  return value.find("..") != std::string_view::npos &&
         std::isdigit(static_cast<unsigned char>(value.front())) != 0 &&
         value.find('/') == std::string_view::npos;
}

}  // namespace

Axis::Axis(const GivenSetting& setting) : name_(setting.name) {
  for (const std::string& value : setting.values) {
    // The commas of 128,000 part no values, nor do those of one list of modules.
    const bool is_one = name_ == "lora-targets" || parse_money(value) || is_range(value);
    const bool may_be_a_list =
        value.find(',') != std::string::npos && value.find(",0") == std::string::npos;
    if (may_be_a_list && parse_money(value))
      refuse(
          "{}: \"{}\" could be one number or several; leave out the commas, and part values with "
          "spaces",
          setting.label, value);
    for (const std::string_view item :
         is_one ? std::vector{trimmed(value)} : comma_separated(value)) {
      if (!item.empty()) add(item, setting.label);
    }
  }
  if (runs_.empty()) refuse("{}: is empty; give it a value", setting.label);
  for (const Run& run : runs_) size_ = checked_sum(size_, run.count);
}

void Axis::add(std::string_view value, const std::string& label) {
  if (is_range(value)) return add_range(value, label);
  runs_.push_back({std::string(value)});
}

void Axis::add_range(std::string_view range, const std::string& label) {
  const std::size_t dots = range.find("..");
  const std::size_t sign = std::min(range.find_first_of("+xX*", dots), range.size());
  const bool multiplies = sign < range.size() && range[sign] != '+';
  const std::optional<Wide> first = millionths_in(range.substr(0, dots));
  const std::optional<Wide> last = millionths_in(range.substr(dots + 2, sign - dots - 2));
  const std::optional<Wide> step =
      sign < range.size() ? millionths_in(range.substr(sign + 1)) : kMillion;
  if (!first || !last || !step || *first > *last || *step == 0 ||
      (multiplies && (*first == 0 || *step < kMillion * 101 / 100))) {
    refuse(
        "{}: \"{}\" is not a range that rises; write it like 1000..2000, 1k..128k+1k or 1K..128Kx2",
        label, range);
  }
  if (!multiplies)
    return runs_.push_back({"", static_cast<Count>((*last - *first) / *step + 1), *first, *step});
  // From a whole number, the values are whole too.
  const Wide unit = *first % kMillion == 0 ? kMillion : 1;
  for (Wide exact = *first; exact <= *last; exact = std::max(exact * *step / kMillion, exact + 1)) {
    const std::string word = from_millionths(exact / unit * unit);
    if (runs_.empty() || runs_.back().word != word) runs_.push_back({word});
  }
}

std::string Axis::at(Count index) const {
  auto run = runs_.begin();
  for (; index >= run->count; ++run) index -= run->count;
  return run->word.empty() ? from_millionths(run->first + run->step * index) : run->word;
}

}  // namespace attncost
