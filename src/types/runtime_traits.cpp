#include "types/runtime_traits.h"

#include "types/inputs/framework_target.h"

namespace unheap {

bool has(Runtime runtime, Trait trait) {
    return runtime == Runtime::Mono ? trait.on_mono : major_version_of(runtime) >= trait.first_net;
}

}  // namespace unheap
