#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "attncost/core/memory.hpp"

namespace attncost::torch {

class Ledger;

// A counted reference to an allocation, which is freed with the last one, as in PyTorch.
class Storage {
 public:
  Storage() = default;
  Storage(const Storage& other);
  Storage(Storage&& other) noexcept
      : ledger_(std::exchange(other.ledger_, nullptr)), id_(other.id_) {}
  Storage& operator=(Storage other) noexcept {
    std::swap(ledger_, other.ledger_);
    std::swap(id_, other.id_);
    return *this;
  }
  ~Storage();

  void reset() { const Storage released = std::move(*this); }

  explicit operator bool() const { return ledger_ != nullptr; }
  [[nodiscard]] const Term& term() const;
  [[nodiscard]] bool is_shared() const;

 private:
  friend class Ledger;
  Storage(Ledger* ledger, std::uint32_t id) : ledger_(ledger), id_(id) {}

  Ledger* ledger_ = nullptr;
  std::uint32_t id_ = std::numeric_limits<std::uint32_t>::max();
};

// Records when each tensor is born and freed, and so where the high-water marks fall.
class Ledger {
 public:
  Ledger();

  Storage allocate(const Term& term);
  void hold_forever(std::span<const Term> terms);
  void enter_phase(const char* phase) { phase_ = phase; }

  // While muted, no new high-water mark is taken.
  void mute() { ++muted_; }
  void unmute() { --muted_; }

  // Runs `walk` once in place of a run of equal layers: what it leaves alive counts `copies` times,
  // except the tensor that it hands to the next layer, which it returns. Memory changes steadily
  // along such a run, so the marks are left to the layers at its two ends.
  template <class Walk>
  void stand_in(Factor copies, Walk walk) {
    const std::size_t first = entries_.size();
    mute();
    const Storage handed_on = walk();
    multiply_survivors(first, copies, handed_on);
    unmute();
  }

  [[nodiscard]] MemoryUse result(Detail detail) const;

 private:
  friend class Storage;
  using Tick = std::uint32_t;  // the number of allocations so far

  struct Entry {
    Entry(const Term& of, Wide size) : term(of), bytes(size) {}

    Term term;
    Wide bytes;
    std::int32_t references = 1;
    Tick freed = std::numeric_limits<Tick>::max();
  };
  struct Level {
    Wide now = 0;
    Wide highest = 0;
    Tick highest_at = 0;
  };

  void release(std::uint32_t id) noexcept;
  void grow(Kind kind, Wide bytes);
  void multiply_survivors(std::size_t first, Factor copies, const Storage& handed_on);
  [[nodiscard]] std::vector<Term> alive_at(Tick tick, std::optional<Kind> only) const;

  std::vector<Entry> entries_;
  Level total_;
  ByKind<Level> by_kind_;
  ByKind<Confidence> confidence_;
  const char* phase_ = "";
  const char* peak_phase_ = "";
  int muted_ = 0;
};

inline Storage::Storage(const Storage& other) : ledger_(other.ledger_), id_(other.id_) {
  if (ledger_ != nullptr) ++ledger_->entries_[id_].references;
}

inline Storage::~Storage() {
  if (ledger_ != nullptr && --ledger_->entries_[id_].references == 0) ledger_->release(id_);
}

inline const Term& Storage::term() const { return ledger_->entries_[id_].term; }
inline bool Storage::is_shared() const { return ledger_->entries_[id_].references > 1; }

}  // namespace attncost::torch
