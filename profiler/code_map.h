// What the JIT has said about the code it made: where each body lies, and which inlined method each part came from.
#pragma once

#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "clr.h"

namespace unheap::profiler {

struct InlinedCall {
    FunctionId function;
    uint32_t offset;  // In its IL, or trace::no_offset.
};

struct CodePlace {
    uintptr_t code = 0;  // 0 where it is not known, as for most precompiled code.
    std::vector<InlinedCall> calls;  // From the compiled method to the innermost inlined one; never empty.
};

class CodeMap {
public:
    // From .NET 10 on, the inline tree's call offsets are not usable.
    explicit CodeMap(bool trust_call_offsets) : trust_call_offsets_(trust_call_offsets) {}

    // The method has just been compiled, and now has these bodies. `inline_data` is that of the new one, from the
    // JittedMethodRichDebugInfo event.
    void add_compiled(FunctionId function, std::vector<CodeRange> bodies, std::vector<uint8_t> inline_data);

    CodePlace find(FunctionId function, uintptr_t address) const;

private:
    struct Body {
        FunctionId function;
        size_t size;
        std::vector<uint8_t> inline_data;
    };

    bool trust_call_offsets_;
    mutable std::mutex lock_;
    std::map<uintptr_t, Body> bodies_;
};

}  // namespace unheap::profiler
