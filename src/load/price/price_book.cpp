#include "attncost/load/price/price_book.hpp"

#include <algorithm>

#include "attncost/core/error.hpp"
#include "attncost/core/wording.hpp"
#include "attncost/load/catalog.hpp"
#include "attncost/load/names.hpp"
#include "attncost/load/price/price_file.hpp"

namespace attncost {
namespace {

std::string_view without_date(std::string_view name) {
  for (const std::string_view suffix : {"-20000000", "@20000000", "-2000-00-00"}) {
    if (name.size() > suffix.size() && ends_like(name, suffix))
      return name.substr(0, name.size() - suffix.size());
  }
  return name;
}

std::string_view last_part(std::string_view name) { return name.substr(name.rfind('/') + 1); }

// Each is joined to every model's name, so they must be few and short.
std::vector<std::string> prefixes_in(const Json& file) {
  constexpr std::size_t kMostPrefixes = 16;
  constexpr std::size_t kLongestPrefix = 64;
  std::vector<std::string> prefixes;
  if (!file.find("prefixes")) return prefixes;
  for (const Json& prefix : file.at("prefixes").items()) {
    if (prefixes.size() == kMostPrefixes || prefix.text().size() > kLongestPrefix) {
      prefix.fail(fmt::format("is past the limit of {} prefixes of {} characters", kMostPrefixes,
                              kLongestPrefix));
    }
    prefixes.push_back(prefix.text() + '/');
  }
  return prefixes;
}

// What a model can take does not change with what it costs.
void inherit_limits(Price& price, const Price& known) {
  if (!price.window && known.window) price.window = std::max(known.window, price.max_input);
  if (!price.max_input) price.max_input = known.max_input;
  if (!price.max_output) price.max_output = known.max_output;
  CacheTerms& cache = price.cache;
  if (cache.minimum == Tokens()) cache.minimum = known.cache.minimum;
  if (!cache.lifetime) cache.lifetime = known.cache.lifetime;
  if (!cache.extended_lifetime) cache.extended_lifetime = known.cache.extended_lifetime;
}

// LiteLLM's file has rates, but not the rules around them.
void inherit_rules(Price& price, const Price& known) {
  if (known.batch) {
    price.batch = BatchTerms{known.batch->millionths_paid, known.batch->cached,
                             known.tiers == price.tiers ? known.batch->cache_read : std::nullopt};
  }
  price.cache = known.cache;
}

}  // namespace

Price PriceBook::Entry::read() const {
  return file ? read_own_price(*file, entry, name) : read_litellm_price(entry, name);
}

void PriceBook::add_own_format(std::vector<Entry>& entries, const Json& file) {
  check_format_version(file);
  file.allow_only({"format_version", "prefixes", "first_party", "date", "source", "models"});
  const std::vector<std::string> prefixes = prefixes_in(file);
  const bool first_party =
      prefixes.empty() || (file.find("first_party") && file.at("first_party").boolean());
  for (const auto& [name, entry] : file.at("models").members()) {
    Entry& added = entries.emplace_back(Entry{first_party ? name : prefixes.front() + name,
                                              name_key(without_date(last_part(name))),
                                              {},
                                              first_party,
                                              entry,
                                              file});
    if (first_party) added.full_keys.push_back(name_key(name));
    for (const std::string& prefix : prefixes) added.full_keys.push_back(name_key(prefix + name));
  }
}

PriceBook::PriceBook(const std::optional<std::filesystem::path>& users_file) {
  const Catalog catalog("prices");
  for (const Preset& preset : catalog.presets()) add_own_format(catalogue_, preset.read());
  if (!users_file) return;
  const Json file = Json::read(*users_file, RepeatedKeys::last_wins, kMiB * 32);
  if (file.find("models") || file.find("format_version")) {
    add_own_format(users_, Json::read(*users_file, RepeatedKeys::refuse));
    return;
  }
  for (const auto& [name, entry] : file.members()) {
    if (name == "sample_spec" || !entry.is_object()) continue;
    const std::optional<Json> seller = entry.find("litellm_provider");
    if (!seller && !entry.find("input_cost_per_token") && !entry.find("tiered_pricing")) continue;
    const std::string provider = seller ? seller->written() : "";
    users_.push_back({name,
                      name_key(without_date(last_part(name))),
                      {name_key(name), name_key(provider + '/' + name)},
                      name.find('/') == std::string::npos,
                      entry,
                      std::nullopt});
  }
  if (users_.empty()) file.fail("holds no prices; it needs \"models\", or LiteLLM's layout");
}

std::vector<const PriceBook::Entry*> PriceBook::sellers_of(Entries entries, std::string_view name) {
  if (const auto same = std::ranges::find(entries, name, &Entry::name); same != entries.end())
    return {&*same};
  for (const std::string& key : {name_key(name), name_key(without_date(name))}) {
    const auto found = std::ranges::find_if(entries, [&](const Entry& entry) {
      return std::ranges::find(entry.full_keys, key) != entry.full_keys.end();
    });
    if (found != entries.end()) return {&*found};
  }

  // A prefix that was typed must be the seller's. Without one, the model's maker is meant.
  const std::string_view model = last_part(name);
  const std::string prefix = name_key(name.substr(0, name.size() - model.size()));
  const std::string key = name_key(without_date(model));
  std::vector<const Entry*> sellers;
  for (const Entry& entry : entries) {
    const auto has_prefix = [&](const std::string& full) { return full.starts_with(prefix); };
    // Another date of the same model may have another price.
    const bool is_other_date =
        without_date(model) != model && without_date(entry.name) != entry.name;
    if (entry.model_key == key && !is_other_date &&
        std::ranges::any_of(entry.full_keys, has_prefix))
      sellers.push_back(&entry);
  }
  if (std::ranges::any_of(sellers, &Entry::first_party))
    std::erase_if(sellers, [](const Entry* entry) { return !entry->first_party; });
  return sellers;
}

const PriceBook::Entry* PriceBook::match(Entries entries, std::string_view name) {
  const std::vector<const Entry*> sellers = sellers_of(entries, name);
  if (sellers.empty()) return nullptr;
  std::vector<std::string> names;
  for (const Entry* seller : sellers) names.push_back(seller->name);
  const auto differs = [&](const Entry* seller) {
    return seller->read().tiers != sellers.front()->read().tiers;
  };
  if (std::ranges::any_of(sellers, differs))
    refuse("\"{}\" has several prices; name one of {}", name, listed(names, "or"));
  return sellers.front();
}

const PriceBook::Entry* PriceBook::listed_as(std::string_view name) const {
  const std::vector<const Entry*> sellers = sellers_of(catalogue_, name);
  return sellers.size() == 1 ? sellers.front() : nullptr;
}

std::optional<PriceBook::Entry> PriceBook::users_entry(std::string_view name) const {
  const auto copy_of = [](const Entry* entry) {
    return entry != nullptr ? std::optional(*entry) : std::nullopt;
  };
  const Entry* known = listed_as(name);
  if (known == nullptr) return copy_of(match(users_, name));
  const auto exact = std::ranges::find(users_, name, &Entry::name);
  if (exact != users_.end()) return *exact;

  // Only the catalogue knows which prefixes and dates name the same thing.
  std::vector<Entry> same;
  std::vector<Entry> other_sellers;
  for (const Entry& entry : users_) {
    if (entry.model_key != known->model_key) continue;
    const Entry* overridden = listed_as(entry.name);
    if (overridden == known) {
      same.push_back(entry);
    } else if (overridden == nullptr || overridden->first_party != known->first_party) {
      other_sellers.push_back(entry);
    }
  }
  const Entry* own = match(same, name);
  if (own == nullptr) own = match(same, last_part(name));
  return copy_of(own != nullptr ? own : match(other_sellers, name));
}

Price PriceBook::find(std::string_view name) const {
  if (const std::optional<Entry> own = users_entry(name)) {
    Price price = own->read();
    price.file = own->entry.file();
    if (const Entry* entry = listed_as(own->name)) {
      const Price known = entry->read();
      inherit_limits(price, known);
      if (!own->file) inherit_rules(price, known);
    }
    return price;
  }
  if (const Entry* entry = match(catalogue_, name)) return entry->read();
  std::vector<std::string> names;
  for (const Entry& entry : users_.empty() ? catalogue_ : users_) names.push_back(entry.name);
  refuse(
      "there is no price for \"{}\".{} See `attncost list prices`, or give --prices or "
      "--input-price.",
      name, did_you_mean(name, names));
}

std::vector<Price> PriceBook::built_in() const {
  std::vector<Price> prices;
  for (const Entry& entry : catalogue_) prices.push_back(entry.read());
  return prices;
}

}  // namespace attncost
