#pragma once

#include <memory>

#include "attncost/core/provenance.hpp"
#include "attncost/load/checkpoint/repository.hpp"
#include "attncost/load/hub/hub_id.hpp"

namespace attncost {

// A repository on the Hub, read by ranges. What is read is cached, but the list of files is asked
// for again after a day.
std::unique_ptr<Repository> open_on_hub(const HubId& id, Notes& notes);

}  // namespace attncost
