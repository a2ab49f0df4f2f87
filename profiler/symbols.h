// Turns the runtime's ids and addresses into records of the trace, each written once.
//
// A thread that allocates holds up the collector. So no lock of the library is ever held during a call to the runtime,
// and whoever waits for one waits only briefly.
#pragma once

#include <atomic>
#include <boost/unordered/unordered_flat_map.hpp>

#include "code_map.h"
#include "trace_file.h"
#include "worker.h"

namespace unheap::profiler {

struct KnownFrame {
    trace::Id id = trace::Id::None;  // None for a method without metadata.
    bool is_user_code = false;       // The compiled method lies outside the framework.
};

class Symbols {
public:
    Symbols(const Clr& clr, TraceFile& file, const CodeMap& code, Worker& worker)
        : clr_(clr), file_(file), code_(code), worker_(worker) {}

    trace::Id type(ClassId type) { return nested_type(type, 0); }
    KnownFrame frame(const ManagedFrame& frame);
    trace::Id stack(trace::Id callee, trace::Id frame);

    // Before anything is allocated.
    void set_core_library(ModuleId module) { core_library_ = clr_.path_of(module); }
    // After a module is unloaded, its ids and addresses may come to mean something else.
    void forget_runtime_ids();
    // Changes whenever they are forgotten.
    uint32_t generation() const { return generation_.load(std::memory_order_relaxed); }

private:
    struct KnownModule {
        trace::Id id = trace::Id::None;
        bool is_framework = false, has_file = false;
    };

    struct KnownMethod {
        trace::Id id = trace::Id::None;
        bool is_framework = true;
    };

    template <typename Key, typename Value, typename Make>
    Value remember(boost::unordered_flat_map<Key, Value>& known, Key key, Make make);

    KnownModule module(ModuleId module);
    trace::Id nested_type(ClassId type, int depth);
    KnownMethod method(FunctionId function);
    trace::Id body(const CodePlace& place);
    KnownFrame write_frame(const ManagedFrame& frame);
    void find_name_later(trace::Id subject, Definition definition);
    void find_offset_later(trace::Id frame, FunctionId function, uintptr_t code, uintptr_t address);

    const Clr& clr_;
    TraceFile& file_;
    const CodeMap& code_;
    Worker& worker_;

    std::u16string core_library_;

    std::mutex lock_;
    std::atomic<uint32_t> generation_ = 0;
    boost::unordered_flat_map<ModuleId, KnownModule> modules_;
    boost::unordered_flat_map<ClassId, trace::Id> types_;
    boost::unordered_flat_map<FunctionId, KnownMethod> methods_;
    boost::unordered_flat_map<std::pair<FunctionId, uintptr_t>, trace::Id> bodies_;
    boost::unordered_flat_map<uintptr_t, KnownFrame> frames_;
    boost::unordered_flat_map<std::pair<trace::Id, trace::Id>, trace::Id> stacks_;
};

}  // namespace unheap::profiler
