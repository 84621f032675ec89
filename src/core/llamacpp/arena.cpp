#include "attncost/core/llamacpp/arena.hpp"

#include <algorithm>

namespace attncost::llamacpp {

Arena::Slot Arena::take(const char* name, Wide bytes, Kind kind) {
  constexpr Wide kAlignment = 32;
  bytes = checked_sum(bytes, kAlignment - 1) & ~(kAlignment - 1);
  if (bytes == 0) return {};
  auto place = live_.end();
  Wide offset = live_.empty() ? 0 : live_.back().offset + live_.back().bytes;
  Wide best_gap = 0;
  Wide end = 0;
  for (auto next = live_.begin(); next != live_.end(); end = next->offset + next->bytes, ++next) {
    const Wide gap = next->offset - end;
    if (gap < bytes || (best_gap > 0 && gap > best_gap)) continue;
    best_gap = gap;
    offset = end;
    place = next;
  }
  const Slot slot{name, kind, offset, bytes};
  live_.insert(place, slot);
  if (checked_sum(offset, bytes) > length_) {
    length_ = offset + bytes;
    if (keeps_terms_) at_longest_ = live_;
  }
  return slot;
}

void Arena::release(const Slot& slot) {
  if (slot.bytes > 0) live_.erase(std::ranges::find(live_, slot.offset, &Slot::offset));
}

void Arena::restore(const Slot& slot) {
  if (slot.bytes > 0)
    live_.insert(std::ranges::lower_bound(live_, slot.offset, {}, &Slot::offset), slot);
}

std::vector<Term> Arena::terms(Confidence confidence) const {
  std::vector<Term> terms;
  for (const Slot& slot : at_longest_)
    terms.push_back(lump(slot.name, slot.kind, Bytes(slot.bytes), confidence));
  terms.push_back(lump("gaps in the compute buffer", Kind::activations,
                       Bytes(length_) - total_of(terms), confidence));
  return terms;
}

}  // namespace attncost::llamacpp
