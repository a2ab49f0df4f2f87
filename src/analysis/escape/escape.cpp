#include "analysis/escape/escape.h"

namespace unheap {

struct EscapeAnalysis::State {};

EscapeAnalysis::EscapeAnalysis(Universe& /*universe*/) {}
EscapeAnalysis::~EscapeAnalysis() = default;

// Unknown is always a true answer.
void EscapeAnalysis::judge(const ir::Body& body, std::span<Site> sites) const {
    for (Site& site : sites) site.escape = escape_of(body, site.value);
}

Escape EscapeAnalysis::escape_of(const ir::Body& /*body*/, ir::Value /*object*/) const { return Escape::Unknown; }

EscapePath EscapeAnalysis::path_of(const ir::Body& /*body*/, ir::Value /*object*/) const { return {}; }

}  // namespace unheap
