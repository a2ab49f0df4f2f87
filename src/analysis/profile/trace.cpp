#include "analysis/profile/trace.h"

#include <utf8/unchecked.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

namespace unheap {
namespace {

class TraceReader {
public:
    explicit TraceReader(Trace& trace) : trace_(trace) {}

    void read(Bytes records) {
        std::vector<Bytes> counter_records;
        for (size_t at = sizeof(trace::Header); at + sizeof(trace::Record) <= records.size();) {
            const auto record = records.read<trace::Record>(at);
            if (record.size < sizeof(trace::Record)) records.damaged("a record has no size");
            // A process that is still running may have grown the file since it was mapped.
            if (record.size > records.size() - at) break;
            const Bytes bytes = records.slice(at, record.size);
            if (record.kind == trace::Kind::Counters) counter_records.push_back(bytes);
            read_record(trace::Id{static_cast<uint32_t>(at)}, record.kind, bytes);
            at += record.size;
        }
        read_counters(counter_records);
    }

private:
    template <typename Id>
    using Ids = boost::unordered_flat_map<trace::Id, Id>;

    template <typename Id>
    static Id known(const Ids<Id>& ids, trace::Id id) {
        const auto found = ids.find(id);
        return found == ids.end() ? Id::None : found->second;
    }

    template <typename Id, typename Item>
    static void add(Ids<Id>& ids, trace::Id id, std::vector<Item>& items, Item item) {
        ids[id] = static_cast<Id>(items.size());
        items.push_back(std::move(item));
    }

    template <typename Record>
    static std::string text_after(Bytes bytes) {
        const Bytes units = bytes.slice(sizeof(Record), size_t{2} * bytes.read<Record>(0).length);
        // The extra unit completes a surrogate pair that was cut off.
        std::u16string wide(units.size() / 2 + 1, u'\0');
        std::memcpy(wide.data(), units.data(), units.size());
        std::string text;
        utf8::unchecked::utf16to8(wide.begin(), wide.end() - 1, std::back_inserter(text));
        return text;
    }

    void read_record(trace::Id id, trace::Kind kind, Bytes bytes) {
        switch (kind) {
            case trace::Kind::Module: {
                const bool is_framework = bytes.read<trace::Module>(0).is_framework != 0;
                return add(modules_, id, trace_.modules, {text_after<trace::Module>(bytes), is_framework});
            }
            case trace::Kind::Type: return add(types_, id, trace_.types, read_type(bytes));
            case trace::Kind::Method: {
                const auto method = bytes.read<trace::Method>(0);
                return add(methods_, id, trace_.methods, {known(modules_, method.module), Token(method.token)});
            }
            case trace::Kind::Body: return add(bodies_, id, trace_.bodies, read_body(bytes));
            case trace::Kind::Frame: return add(frames_, id, trace_.frames, read_frame(bytes));
            case trace::Kind::Stack: {
                const auto stack = bytes.read<trace::Stack>(0);
                return add(stacks_, id, trace_.stacks, {known(stacks_, stack.callee), known(frames_, stack.frame)});
            }
            case trace::Kind::Name: return read_name(bytes);
            case trace::Kind::Counters: return;
        }
        bytes.damaged("a record is of no known kind");
    }

    Trace::Type read_type(Bytes bytes) const {
        ByteReader reader(bytes);
        const auto record = reader.read<trace::Type>();
        Trace::Type type{known(modules_, record.module), Token(record.token), record.rank};
        for (uint32_t i = 0; i < record.argument_count; ++i) {
            type.arguments.push_back(known(types_, reader.read<trace::Id>()));
        }
        return type;
    }

    Trace::Body read_body(Bytes bytes) const {
        ByteReader reader(bytes);
        const uint32_t count = reader.read<trace::Body>().node_count;
        Trace::Body body;
        do {
            const auto node = reader.read<trace::Body::Node>();
            if (node.parent != 0 && node.parent >= body.size()) bytes.damaged("an inline tree has a cycle");
            body.push_back({known(methods_, node.method), node.parent});
        } while (body.size() < count);
        return body;
    }

    Trace::Frame read_frame(Bytes bytes) const {
        const auto record = bytes.read<trace::Frame>(0);
        const auto if_known = [](uint32_t offset) {
            return offset == trace::no_offset ? std::nullopt : std::optional(offset);
        };
        const Trace::BodyId body = known(bodies_, record.body);
        if (record.node >= trace_[body].size()) bytes.damaged("a frame lies outside its inline tree");
        return {.body = body,
                .node = record.node,
                .hint = if_known(record.node == 0 ? record.root_offset : record.offset),
                .root_hint = if_known(record.root_offset),
                .stretch = if_known(record.stretch),
                .native_offset = record.native_offset};
    }

    void read_name(Bytes bytes) {
        const trace::Id subject = bytes.read<trace::Name>(0).subject;
        if (const auto type = types_.find(subject); type != types_.end()) {
            trace_.types[ir::index_of(type->second)].name = text_after<trace::Name>(bytes);
        } else if (const auto method = methods_.find(subject); method != methods_.end()) {
            trace_.methods[ir::index_of(method->second)].name = text_after<trace::Name>(bytes);
        }
    }

    void read_counters(std::span<const Bytes> records) {
        std::map<std::pair<Trace::StackId, Trace::TypeId>, Allocated> sums;
        for (const Bytes record : records) {
            const auto counters = record.read<trace::Counters>(0);
            for (const trace::Counter& counter : counters.entries) {
                if (counter.count == 0) continue;
                sums[{known(stacks_, counter.stack), known(types_, counter.type)}] +=
                    {counter.count, counter.bytes, counter.variance};
            }
        }
        for (const auto& [key, allocated] : sums) trace_.counters.push_back({key.first, key.second, allocated});
    }

    Trace& trace_;
    Ids<Trace::ModuleId> modules_;
    Ids<Trace::TypeId> types_;
    Ids<Trace::MethodId> methods_;
    Ids<Trace::BodyId> bodies_;
    Ids<Trace::FrameId> frames_;
    Ids<Trace::StackId> stacks_;
};

}  // namespace

std::vector<Trace::FrameId> Trace::frames_of(StackId stack) const {
    std::vector<FrameId> calls;
    for (; stack != StackId::None; stack = (*this)[stack].callee) calls.push_back((*this)[stack].frame);
    std::ranges::reverse(calls);
    return calls;
}

std::optional<Trace> read_trace(Bytes file) {
    if (file.size() < sizeof(trace::Header)) return std::nullopt;
    Trace trace{.header = file.read<trace::Header>(0)};
    if (trace.header.magic == 0) return std::nullopt;
    if (trace.header.magic != trace::magic || trace.header.version != trace::version) {
        file.damaged("it was written by another version of the profiler library");
    }
    TraceReader(trace).read(file.slice(0, std::min<size_t>(trace.header.used, file.size())));
    return trace;
}

}  // namespace unheap
