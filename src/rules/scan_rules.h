// Runs the rules of `scan` beside the scan itself, on the bodies that it has imported.
#pragma once

#include <mutex>

#include "analysis/scanner.h"
#include "rules/common/field_stores.h"
#include "rules/finding.h"

namespace unheap {

// One for each universe.
class ScanRules {
public:
    explicit ScanRules(const Scanner& scanner) : scanner_(scanner) {}

    // From any thread, in any order.
    void visit(const ScannedMethod& method);
    // Adds the findings about types and hot paths, and returns all in order. `hot_roots` are patterns.
    std::vector<Finding> finish(std::span<const std::string> hot_roots);

private:
    void keep(std::vector<Finding>& found);

    const Scanner& scanner_;
    FieldStores field_stores_;
    std::mutex lock_;
    std::vector<Finding> findings_;
};

}  // namespace unheap
