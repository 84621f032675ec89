#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "attncost/core/units.hpp"

namespace attncost {

struct HttpRequest {
  std::string url;
  std::optional<Count> offset;  // asks for a range
  Count length;                 // no more than this is ever kept
};

struct HttpResponse {
  long status = 0;
  std::string body;
  Count stated_length = -1;  // of all that the server would send, if it says
  std::string error_code;    // the Hub's X-Error-Code header
};

// GETs in parallel, with timeouts and a few retries. `token` goes to each URL's own host, and never
// to one that it redirects to. Throws UnavailableError if a request gets no answer.
std::vector<HttpResponse> http_get(std::span<const HttpRequest> requests,
                                   const std::optional<std::string>& token);

}  // namespace attncost
