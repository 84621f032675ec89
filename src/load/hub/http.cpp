#include "attncost/load/hub/http.hpp"

#include <curl/curl.h>
#include <dlfcn.h>

#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <thread>

#include "attncost/core/error.hpp"
#include "attncost/load/names.hpp"

namespace attncost {
namespace {

constexpr std::size_t kConnections = 16;
constexpr int kAttempts = 3;
constexpr long kConnectSeconds = 10;
constexpr long kStalledSeconds = 20;
constexpr long kRequestSeconds = 120;
constexpr long kMostRedirects = 5;
constexpr std::chrono::milliseconds kFirstPause{250};

// Linking libcurl would load thirty libraries at every start, which takes longer than an estimate.
class Curl {
 public:
  static const Curl& loaded() {
    static const Curl curl;
    return curl;
  }

 private:
  static void* open_library() {
#ifdef __APPLE__
    void* library = dlopen("libcurl.4.dylib", RTLD_NOW);
#else
    void* library = dlopen("libcurl.so.4", RTLD_NOW);
#endif
    if (library == nullptr)
      throw UnavailableError("libcurl is needed to reach the Hub; install libcurl4");
    return library;
  }
  template <class Function>
  Function* symbol(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(library_, name));
  }
  Curl() { symbol<decltype(curl_global_init)>("curl_global_init")(CURL_GLOBAL_DEFAULT); }

  void* library_ = open_library();

 public:
  decltype(&curl_easy_init) init = symbol<decltype(curl_easy_init)>("curl_easy_init");
  decltype(&curl_easy_cleanup) cleanup = symbol<decltype(curl_easy_cleanup)>("curl_easy_cleanup");
  decltype(&curl_easy_setopt) set = symbol<decltype(curl_easy_setopt)>("curl_easy_setopt");
  decltype(&curl_easy_getinfo) get = symbol<decltype(curl_easy_getinfo)>("curl_easy_getinfo");
  decltype(&curl_easy_perform) perform = symbol<decltype(curl_easy_perform)>("curl_easy_perform");
  decltype(&curl_easy_strerror) describe =
      symbol<decltype(curl_easy_strerror)>("curl_easy_strerror");
};

struct Transfer {
  HttpResponse response;
  std::size_t room;
  bool is_full = false;
};

// A server that ignores the range would send the whole checkpoint, so the transfer is cut off.
std::size_t on_body(const char* data, std::size_t /*one*/, std::size_t size, Transfer* transfer) {
  const std::size_t kept = std::min(size, transfer->room - transfer->response.body.size());
  transfer->response.body.append(data, kept);
  transfer->is_full = kept < size;
  return kept;
}

std::size_t on_header(const char* data, std::size_t /*one*/, std::size_t size, Transfer* transfer) {
  constexpr std::string_view kName = "x-error-code:";
  const std::string_view line(data, size);
  if (lower_case(line.substr(0, kName.size())) == kName)
    transfer->response.error_code = trimmed(line.substr(kName.size()));
  return size;
}

// One connection, kept open from one request to the next.
class Connection {
 public:
  explicit Connection(const std::optional<std::string>& token)
      : handle_(curl_.init(), curl_.cleanup) {
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_USERAGENT, "attncost/" ATTNCOST_VERSION);
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_MAXREDIRS, kMostRedirects);
    set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
    set(CURLOPT_TIMEOUT, kRequestSeconds);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, kStalledSeconds);
    set(CURLOPT_WRITEFUNCTION, on_body);
    set(CURLOPT_HEADERFUNCTION, on_header);
    if (token) {
      // libcurl drops credentials when a redirect changes the host, the port or the scheme.
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, token->c_str());
    }
  }

  HttpResponse get(const HttpRequest& request) {
    const std::string range =
        request.offset ? fmt::format("{}-{}", *request.offset, *request.offset + request.length - 1)
                       : "";
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_RANGE, request.offset ? range.c_str() : nullptr);
    for (int attempt = 1;; ++attempt) {
      Transfer transfer{{}, static_cast<std::size_t>(request.length)};
      set(CURLOPT_WRITEDATA, &transfer);
      set(CURLOPT_HEADERDATA, &transfer);
      const CURLcode code = curl_.perform(handle_.get());
      long& status = transfer.response.status;
      curl_.get(handle_.get(), CURLINFO_RESPONSE_CODE, &status);
      curl_off_t length = -1;
      curl_.get(handle_.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
      transfer.response.stated_length = length;
      const bool answered = code == CURLE_OK || transfer.is_full;
      const bool may_pass =
          answered ? status == 429 || status >= 500 : code != CURLE_COULDNT_RESOLVE_HOST;
      if (!may_pass || attempt == kAttempts) {
        if (!answered) throw UnavailableError(curl_.describe(code));
        return std::move(transfer.response);
      }
      std::this_thread::sleep_for(kFirstPause * attempt * attempt);
    }
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    curl_.set(handle_.get(), option, value);
  }

  const Curl& curl_ = Curl::loaded();
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_;
};

}  // namespace

std::vector<HttpResponse> http_get(std::span<const HttpRequest> requests,
                                   const std::optional<std::string>& token) {
  std::vector<HttpResponse> responses(requests.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    Connection connection(token);
    for (std::size_t at = next++; at < requests.size(); at = next++)
      responses[at] = connection.get(requests[at]);
  };
  std::vector<std::future<void>> workers;
  while (workers.size() < std::min(kConnections, requests.size()))
    workers.push_back(std::async(std::launch::async, work));
  for (std::future<void>& worker : workers) worker.get();
  return responses;
}

}  // namespace attncost
