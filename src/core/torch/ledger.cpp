#include "attncost/core/torch/ledger.hpp"

#include <algorithm>
#include <string_view>

namespace attncost::torch {
namespace {

bool same_factor(const Factor& a, const Factor& b) {
  return a.value == b.value && std::string_view(a.name) == b.name;
}

bool same_but_for_copies(const Term& a, const Term& b) {
  return a.kind == b.kind && a.is_gradient == b.is_gradient && a.dtype == b.dtype &&
         std::string_view(a.name) == b.name &&
         std::ranges::equal(a.shape.factors(), b.shape.factors(), same_factor);
}

}  // namespace

Ledger::Ledger() {
  // Room that is never touched is free, and growing would have the heap shrink and grow at each
  // run.
  constexpr std::size_t kUsualEntries = 4096;
  entries_.reserve(kUsualEntries);
}

Storage Ledger::allocate(const Term& term) {
  const Kind kind = term.kind;
  const Wide bytes = term.bytes().value();
  confidence_[kind] = std::max(confidence_[kind], term.confidence);
  entries_.emplace_back(term, bytes);
  grow(kind, bytes);
  return {this, static_cast<std::uint32_t>(entries_.size() - 1)};
}

void Ledger::hold_forever(std::span<const Term> terms) {
  for (const Term& term : terms) {
    const Storage storage = allocate(term);
    ++entries_[storage.id_].references;
  }
}

void Ledger::grow(Kind kind, Wide bytes) {
  Level& level = by_kind_[kind];
  total_.now = checked_sum(total_.now, bytes);
  level.now += bytes;
  if (muted_ > 0) return;
  const auto tick = static_cast<Tick>(entries_.size());
  if (level.now > level.highest) level = {level.now, level.now, tick};
  if (total_.now > total_.highest) {
    total_ = {total_.now, total_.now, tick};
    peak_phase_ = phase_;
  }
}

void Ledger::release(std::uint32_t id) noexcept {
  Entry& entry = entries_[id];
  entry.freed = static_cast<Tick>(entries_.size());
  total_.now -= entry.bytes;
  by_kind_[entry.term.kind].now -= entry.bytes;
}

void Ledger::multiply_survivors(std::size_t first, Factor copies, const Storage& handed_on) {
  for (std::size_t id = first; id < entries_.size(); ++id) {
    Entry& entry = entries_[id];
    if (entry.references == 0 || (handed_on && handed_on.id_ == id)) continue;
    const Wide before = entry.bytes;
    entry.term.copies = {entry.term.copies.value == 1 ? copies.name : "copies",
                         entry.term.copies.value * copies.value};
    entry.bytes = checked_product<Wide>(before, copies.value);
    grow(entry.term.kind, entry.bytes - before);
  }
}

std::vector<Term> Ledger::alive_at(Tick tick, std::optional<Kind> only) const {
  std::vector<Term> terms;
  for (const Entry& entry : std::span(entries_).first(tick)) {
    if (entry.freed < tick || entry.bytes == 0 || (only && entry.term.kind != *only)) continue;
    const auto twin = std::ranges::find_if(
        terms, [&](const Term& term) { return same_but_for_copies(term, entry.term); });
    if (twin == terms.end()) {
      terms.push_back(entry.term);
    } else {
      const bool per_layer = entry.term.kind == Kind::kv_cache;
      twin->copies = {per_layer ? "layers" : "copies",
                      twin->copies.value + entry.term.copies.value};
    }
  }
  std::ranges::stable_sort(terms, std::greater(), &Term::bytes);
  return terms;
}

MemoryUse Ledger::result(Detail detail) const {
  MemoryUse use{.tensor_peak = Bytes(total_.highest), .peak_phase = peak_phase_};
  use.confidence = confidence_;
  for (const Kind kind : kTensorKinds) {
    use.largest[kind] = Bytes(by_kind_[kind].highest);
    if (detail == Detail::terms) use.at_largest[kind] = alive_at(by_kind_[kind].highest_at, kind);
  }
  if (detail == Detail::terms) use.at_peak = alive_at(total_.highest_at, std::nullopt);
  return use;
}

}  // namespace attncost::torch
