#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "attncost/core/price.hpp"
#include "attncost/load/json.hpp"

namespace attncost {

// The catalogue of prices, with a file of the user's in front of it.
class PriceBook {
 public:
  explicit PriceBook(const std::optional<std::filesystem::path>& users_file);

  // With or without a provider's prefix or a date. Refuses a name that is unknown, or that several
  // providers sell at different prices.
  [[nodiscard]] Price find(std::string_view name) const;
  [[nodiscard]] std::vector<Price> built_in() const;

 private:
  struct Entry {
    std::string name;
    std::string model_key;  // the name's last part, without its date
    std::vector<std::string> full_keys;
    bool first_party;
    Json entry;
    std::optional<Json> file;  // empty in LiteLLM's format

    [[nodiscard]] Price read() const;
  };
  using Entries = std::span<const Entry>;

  static void add_own_format(std::vector<Entry>& entries, const Json& file);
  static std::vector<const Entry*> sellers_of(Entries entries, std::string_view name);
  static const Entry* match(Entries entries, std::string_view name);
  // The catalogue's entry, if the name can mean only one.
  [[nodiscard]] const Entry* listed_as(std::string_view name) const;
  [[nodiscard]] std::optional<Entry> users_entry(std::string_view name) const;

  std::vector<Entry> users_;
  std::vector<Entry> catalogue_;
};

}  // namespace attncost
