// engine-allocation: hot code calls a member of the engine that allocates, and has a free alternative.
#include "analysis/generated_code.h"
#include "rules/hot/engines.h"
#include "rules/hot/hot_paths.h"
#include "support/error.h"

namespace unheap {

bool check_engine_call(const HotCheck& check, ir::Value call) {
    const Method& method = *check.body()[call].method;
    const auto alternative = free_alternative_to(method);
    if (!alternative) return false;
    const std::string name = user_name(*method.def);
    check.report(Rule::EngineAllocation, call, fmt::format("{} allocates {}. {}.", name, check.when, *alternative),
                 name);
    return true;
}

}  // namespace unheap
