#include "attncost/load/hub/hub.hpp"

#include <algorithm>
#include <cctype>
#include <chrono>

#include "attncost/core/error.hpp"
#include "attncost/load/checkpoint/stored_tensor.hpp"
#include "attncost/load/files.hpp"
#include "attncost/load/hub/http.hpp"
#include "attncost/load/names.hpp"
#include "attncost/load/output_file.hpp"

namespace attncost {
namespace {

namespace fs = std::filesystem;

constexpr Count kLargestListing = Count{16} << 20;
// A branch can move, so its listing is asked for again after this long. A commit's files cannot.
constexpr std::chrono::hours kListingLifetime{24};

std::string url_escaped(std::string_view text, std::string_view kept) {
  std::string escaped;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    escaped += std::isalnum(byte) != 0 || kept.find(c) != std::string_view::npos
                   ? std::string(1, c)
                   : fmt::format("%{:02X}", byte);
  }
  return escaped;
}

// A proxy's page. No model file starts so: a safetensors header's length ends in zero bytes.
bool is_markup(std::string_view start) {
  return trimmed(start).starts_with('<') && start.find('\0') == std::string_view::npos;
}

[[noreturn]] void fail_wrong_answer(const std::string& wanted) {
  throw UnavailableError(fmt::format(
      "{}: the answer is cut short, or is not from the Hub; check your proxy and HF_ENDPOINT",
      wanted));
}

class HubRepository : public Repository {
 public:
  HubRepository(HubId id, Notes& notes) : id_(std::move(id)) {
    if (const auto cache = user_cache_folder()) {
      cache_ = *cache / "attncost" / fmt::format("hub-{:x}", std::hash<std::string>()(endpoint_)) /
               id_.repository;
    }
    const Json listing = read_listing(notes);
    commit_ = url_escaped(listing.at("sha").text(), "");
    for (const Json& file : listing.at("siblings").items()) {
      const std::optional<Json> size = file.find("size");
      files_.push_back({file.at("rfilename").text(),
                        size ? std::optional(size->count(0, kLargestCheckpoint)) : std::nullopt});
    }
  }

  std::vector<std::string> read(std::span<const ByteRange> ranges) override {
    std::vector<std::string> parts(ranges.size());
    std::vector<std::size_t> missing;
    std::vector<HttpRequest> requests;
    for (std::size_t at = 0; at < ranges.size(); ++at) {
      const ByteRange& range = ranges[at];
      if (std::optional<std::string> kept = recall(key_of(range), range.length);
          kept && can_be(range, *kept)) {
        parts[at] = std::move(*kept);
        continue;
      }
      missing.push_back(at);
      requests.push_back({fmt::format("{}/{}/resolve/{}/{}", endpoint_, id_.repository, commit_,
                                      url_escaped(range.file, "/-_.")),
                          range.offset, range.length});
    }
    std::vector<HttpResponse> responses = download(requests);
    for (std::size_t at = 0; at < missing.size(); ++at) {
      const ByteRange& range = ranges[missing[at]];
      HttpResponse& response = responses[at];
      const bool is_other_file =
          response.status == 200 && response.stated_length >= 0 &&
          size_of(range).value_or(response.stated_length) != response.stated_length;
      if (is_other_file || !can_be(range, response.body)) fail_wrong_answer(label(range.file));
      remember(key_of(range), response.body);
      parts[missing[at]] = std::move(response.body);
    }
    return parts;
  }

  [[nodiscard]] Count read_ahead() const override { return Count{4} << 20; }
  [[nodiscard]] std::string label(const std::string& name) const override {
    return id_.repository + "/" + name;
  }

 private:
  [[nodiscard]] std::string key_of(const ByteRange& range) const {
    return fmt::format("{}/{}@{}+{}", commit_, url_escaped(range.file, "-_."), range.offset,
                       range.length);
  }

  [[nodiscard]] std::optional<Count> size_of(const ByteRange& range) const {
    return find(range.file)->size;
  }

  [[nodiscard]] bool can_be(const ByteRange& range, std::string_view bytes) const {
    const std::optional<Count> size = size_of(range);
    return (!size || std::ssize(bytes) == std::min(range.length, *size - range.offset)) &&
           !(range.offset == 0 && is_markup(bytes));
  }

  [[nodiscard]] std::optional<std::string> recall(const std::string& key, Count longest) const {
    std::error_code unreadable;
    if (!cache_ || !fs::is_regular_file(*cache_ / key, unreadable)) return std::nullopt;
    return read_file(*cache_ / key, Bytes(longest));
  }

  // A cache that cannot be written costs only time.
  void remember(const std::string& key, std::string_view bytes) const {
    if (!cache_) return;
    try {
      fs::create_directories((*cache_ / key).parent_path());
      OutputFile file(*cache_ / key);
      file.write(bytes);
      file.commit();
    } catch (const std::runtime_error&) {
      return;
    }
  }

  Json read_listing(Notes& notes) {
    const std::string revision = url_escaped(id_.revision, "-_.");
    const std::string key = "revisions/" + revision;
    const auto parsed = [&](const std::string& text) {
      const std::string name = "the listing of " + id_.repository;
      try {
        Json listing = Json::parse(text, name, RepeatedKeys::last_wins);
        if (listing.at("sha").is_text() && listing.at("siblings").is_list()) return listing;
      } catch (const InputError&) {
        fail_wrong_answer(name);
      }
      fail_wrong_answer(name);
    };
    const std::optional<std::string> kept = recall(key, kLargestListing);
    if (kept &&
        (hub_is_offline() || fs::file_time_type::clock::now() - fs::last_write_time(*cache_ / key) <
                                 kListingLifetime)) {
      return parsed(*kept);
    }
    try {
      const HttpRequest request{fmt::format("{}/api/models/{}/revision/{}?blobs=true", endpoint_,
                                            id_.repository, revision),
                                std::nullopt, kLargestListing};
      const std::string text = download({&request, 1}).front().body;
      Json listing = parsed(text);
      remember(key, text);
      return listing;
    } catch (const UnavailableError&) {
      if (!kept) throw;
      notes.warn(fmt::format("The Hub could not be reached, so {} is as it was when last read.",
                             id_.repository));
      return parsed(*kept);
    }
  }

  [[nodiscard]] std::vector<HttpResponse> download(std::span<const HttpRequest> requests) const {
    if (requests.empty()) return {};
    if (hub_is_offline()) {
      throw UnavailableError(
          fmt::format("{} is not in a local cache, and HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE is "
                      "set; unset it, or name a local folder",
                      id_.repository));
    }
    const std::optional<std::string> token = hub_token();
    std::vector<HttpResponse> responses;
    try {
      responses = http_get(requests, token);
    } catch (const UnavailableError& error) {
      throw UnavailableError(
          fmt::format("{}: the Hub cannot be reached: {}. Check the network and HF_ENDPOINT, or "
                      "name a local folder.",
                      id_.repository, error.what()));
    }
    for (std::size_t at = 0; at < responses.size(); ++at) {
      const long status = responses[at].status;
      if (status != 206 && !(status == 200 && requests[at].offset.value_or(0) == 0))
        fail(responses[at], token.has_value());
    }
    return responses;
  }

  [[noreturn]] void fail(const HttpResponse& response, bool has_token) const {
    const std::string& name = id_.repository;
    const char* get_token =
        hub_token_is_disabled() ? "unset HF_HUB_DISABLE_IMPLICIT_TOKEN" : "set HF_TOKEN";
    if (response.error_code == "GatedRepo") {
      refuse("{} is gated: accept its terms on its Hub page, and {}", name,
             has_token ? "check that your token is of that account" : get_token);
    }
    if (response.error_code == "RevisionNotFound")
      refuse("{} has no revision \"{}\" on the Hub", name, id_.revision);
    if (response.status == 401 || response.status == 403 || response.status == 404) {
      refuse(
          "{} is neither a local path nor a model that the Hub will show (HTTP {}); check the "
          "name, and if it is private, {}",
          name, response.status, has_token ? "your token" : get_token);
    }
    throw UnavailableError(
        fmt::format("{}: the Hub answered with HTTP {}{}; try again later", name, response.status,
                    response.status == 200 ? ", but not with the range that was asked for" : ""));
  }

  HubId id_;
  std::string endpoint_ = hub_endpoint();
  std::optional<fs::path> cache_;
  std::string commit_;
};

}  // namespace

std::unique_ptr<Repository> open_on_hub(const HubId& id, Notes& notes) {
  return std::make_unique<HubRepository>(id, notes);
}

}  // namespace attncost
