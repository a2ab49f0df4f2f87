// The source lines of rewritten and added methods.
#pragma once

#include "emit/method_bodies.h"
#include "metadata/pdb.h"

namespace unheap::emit {

class SequencePointWriter {
public:
    SequencePointWriter(const Pdb& pdb, MetadataBuilder& builder) : pdb_(pdb), builder_(builder) {}

    // Each instruction keeps the line that it had, in whichever method it came from. Where that method has no lines,
    // it takes the line of the call that was inlined.
    MethodDebugInformationRow lines_of(const WrittenMethod& method);

private:
    const std::vector<SequencePoint>& points_of(const MethodDef* method);
    const SequencePoint* point_of(const ir::Body& body, Origin origin);
    uint32_t import_document(const Pdb& source, uint32_t document);

    const Pdb& pdb_;
    MetadataBuilder& builder_;
    boost::unordered_flat_map<const MethodDef*, std::vector<SequencePoint>> points_;
    boost::unordered_flat_map<std::string_view, uint32_t, std::hash<std::string_view>> documents_;
};

}  // namespace unheap::emit
