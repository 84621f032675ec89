#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "attncost/core/provenance.hpp"
#include "attncost/load/choice.hpp"
#include "attncost/load/family/family.hpp"

namespace attncost {

// A config.json seen through its family: our names for things, in place of each family's keys.
// A field is a what-if flag if one was given, else the config's key, else the family's default.
class Fields {
 public:
  // Every value that is read is added to `trail`, for --explain.
  Fields(Family family, Json config, Origin origin, std::vector<ResolvedInput>& trail);

  // The same config, with what the family says of one of its "layer_types" laid on top.
  [[nodiscard]] Fields for_layer_type(const std::string& type) const;
  // The same with a section of the family, such as "expert_layers", laid on top.
  [[nodiscard]] Fields with_section(std::string_view name) const;
  // The same with a wrapper's own "defaults" for its language model laid on top.
  [[nodiscard]] Fields with_scope(const Json& scope) const;
  // A size that the config gives to some layers only. A flag still wins.
  void set_for_layer(const std::string& field, Count value);
  // An empty value stands for null, so that the field is derived again.
  void override(const std::string& field, std::optional<Count> value, std::string label);

  // Empty if it is absent with no default, or null.
  [[nodiscard]] std::optional<Json> value(std::string_view field) const;
  // The same, but null too stands for the default.
  [[nodiscard]] std::optional<Json> value_or_default(std::string_view field) const;
  [[nodiscard]] std::optional<Json> default_of(std::string_view field) const;
  [[nodiscard]] std::optional<Count> optional_count(std::string_view field, Count least = 1,
                                                    Count most = kMaxDimension) const;
  [[nodiscard]] Count count(std::string_view field, Count least = 1,
                            Count most = kMaxDimension) const;
  // `derivation` says where the fallback came from: "hidden / heads".
  [[nodiscard]] Count count_or(std::string_view field, Count fallback,
                               std::string_view derivation) const;
  [[nodiscard]] bool flag(std::string_view field) const;
  [[nodiscard]] double number_or(std::string_view field, double fallback) const;
  [[nodiscard]] std::string text(std::string_view field) const;
  // Our name for `written`, where the family's "spellings" have one for this field.
  [[nodiscard]] std::string respelt(std::string_view field, const std::string& written) const;
  // The items of a list, or a lone value; nothing if the field has no value.
  [[nodiscard]] std::vector<Json> items(std::string_view field) const;

  template <class Value>
  [[nodiscard]] Value choice(std::string_view field, std::span<const Choice<Value>> choices) const {
    const std::optional<Value> found = find_choice(choices, text(field));
    if (!found) fail_unmodelled(field);
    return *found;
  }

  [[nodiscard]] bool is_overridden(std::string_view field) const;
  [[nodiscard]] bool is_in_file(std::string_view field) const;
  // The flag, or the file and key, to name in a message.
  [[nodiscard]] std::string label(std::string_view field) const;
  // Refuses a config that sets a key of the "requires" section to anything else.
  void refuse_unmodelled_options() const;
  [[noreturn]] void fail_unmodelled(std::string_view field) const;

  [[nodiscard]] const Family& family() const { return family_; }
  [[nodiscard]] const Json& config() const { return config_; }
  // A section of the layer type or of the family, from each file that has it, nearest first.
  [[nodiscard]] std::vector<Json> sections(std::string_view name) const;

 private:
  struct Override {
    std::optional<Count> value;
    std::string label;
    Origin origin;
  };
  [[nodiscard]] std::optional<Json> nearest(std::string_view section, std::string_view field) const;
  [[nodiscard]] std::vector<Json> keys_of(std::string_view field) const;
  [[nodiscard]] std::optional<Json> from_file(std::string_view field) const;
  void record(std::string_view field, InputValue value, Origin origin, std::string detail) const;

  Family family_;
  std::vector<Json> layers_;  // the layer type's entries, and then the family's files
  Json config_;
  Origin origin_;
  std::map<std::string, Override, std::less<>> overrides_;
  std::vector<ResolvedInput>* trail_;
};

// The entry of a table of C++ functions that a family's file asks for by name.
template <class Table>
auto named_in(const Table& table, const Json& name) {
  const auto found = std::ranges::find(table, name.text(), &Table::value_type::name);
  if (found == table.end()) name.fail(fmt::format("there is no \"{}\"", name.text()));
  return found->value;
}

// A product of dimensions, refused where it is beyond any real tensor.
Count size_product(std::initializer_list<Count> factors);

}  // namespace attncost
