#include "attncost/core/llamacpp/recurrent.hpp"

namespace attncost::llamacpp {
namespace {

Count history_of(const Recurrent& block) {
  return block.conv_channels * block.as_served(kFp32).conv_kernel;
}

bool is_state_space(const Recurrent& block) {
  return block.scan == Scan::per_channel || block.scan == Scan::per_head;
}

Arena::Slot copy_of_history(Tensors& tensors, const Recurrent& block) {
  return tensors.with_state("copy of the convolution state", history_of(block));
}

struct RecurrentRun {
  using Slot = Arena::Slot;

  Tensors& tensors;
  const Recurrent& block;
  Slot input;
  Slot early_state;
  const std::function<void()>& after_forced;

  Slot joined_to_history() {
    return tensors.with_state("convolution input", history_of(block), block.conv_channels);
  }
  Slot scan() {
    return tensors.with_state("scan output and new state", block.state_elements, block.inner_width);
  }

  Slot delta_rule() {
    const Slot conv_state = copy_of_history(tensors, block);
    const Slot projected = tensors.rows("recurrent block input", block.conv_channels);
    const Slot joined = joined_to_history();
    tensors.release({conv_state, projected});
    const Slot state = tensors.with_state("copy of the state", block.state_elements);
    const Slot convolved = tensors.after({joined}, "convolution output", block.conv_channels);
    const Count key_width = std::max<Count>(block.conv_channels - block.inner_width, 0) / 2;
    const Slot query = tensors.rows("Q", key_width);
    const Slot key = tensors.rows("K", key_width);
    // Each of these two is a product, and then a copy that is worked on.
    const Slot decay = tensors.after({tensors.rows("decay", block.heads)}, "decay", block.heads);
    const Slot strength = tensors.after({tensors.rows("update strength", block.heads)},
                                        "update strength", block.heads);
    const Slot scanned = scan();
    tensors.release({query, key, convolved, decay, strength, state});
    after_forced();
    const Slot normed = tensors.after({scanned}, "scan output", block.inner_width);
    const Slot gate = tensors.after({input}, "gate", block.inner_width);
    tensors.release({tensors.after({gate}, "gate", block.inner_width)});
    return normed;
  }

  Slot short_convolution() {
    const Slot projected = tensors.after({input}, "recurrent block input", block.projected_width);
    const Slot gated = tensors.rows("convolution input", block.conv_channels);
    const Slot joined = joined_to_history();
    tensors.release({early_state, gated});
    after_forced();
    const Slot convolved = tensors.after({joined}, "convolution output", block.conv_channels);
    tensors.release({projected});
    return convolved;
  }

  Slot state_space() {
    const Slot projected = tensors.after({input}, "recurrent block input", block.projected_width);
    const Slot joined = joined_to_history();
    tensors.release({early_state});
    const Slot convolved = tensors.after({joined}, "convolution output", block.conv_channels);
    const Slot steps = tensors.rows("step sizes", block.heads);
    const Slot scanned = scan();
    tensors.release({steps});
    after_forced();
    const Slot gate = tensors.after({projected}, "gate", block.inner_width);
    const Slot skipped = tensors.after({convolved, scanned}, "scan output", block.inner_width);
    const Slot gated = tensors.after({gate, skipped}, "gated scan output", block.inner_width);
    return tensors.after({gated}, "gated scan output", block.inner_width);
  }
};

}  // namespace

Arena::Slot early_state_of(Tensors& tensors, const Mixer& mixer) {
  const auto* block = std::get_if<Recurrent>(&mixer);
  const bool is_early = block != nullptr && (block->scan == Scan::none || is_state_space(*block));
  return is_early ? copy_of_history(tensors, *block) : Arena::Slot();
}

Arena::Slot run_recurrent(Tensors& tensors, const Recurrent& block, Arena::Slot input,
                          Arena::Slot early_state, const std::function<void()>& after_forced) {
  RecurrentRun run{tensors, block, input, early_state, after_forced};
  if (block.scan == Scan::none) return run.short_convolution();
  return is_state_space(block) ? run.state_space() : run.delta_rule();
}

}  // namespace attncost::llamacpp
