#pragma once

#include <functional>

#include "attncost/core/llamacpp/tensors.hpp"
#include "attncost/core/model.hpp"

namespace attncost::llamacpp {

// ggml runs an operator when something forces it to. Except under the delta rule, a block forces
// the copy of its convolution state at once, ahead of all that the mixer before it left unforced.
// Empty for any other mixer.
Arena::Slot early_state_of(Tensors& tensors, const Mixer& mixer);

// From the block's input to that of its output projection. `after_forced` is called once the last
// operator that the block forces has run.
Arena::Slot run_recurrent(Tensors& tensors, const Recurrent& block, Arena::Slot input,
                          Arena::Slot early_state, const std::function<void()>& after_forced);

}  // namespace attncost::llamacpp
