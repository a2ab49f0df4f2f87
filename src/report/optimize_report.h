// What `optimize` removed and what it left, as text and as JSON.
#pragma once

#include "transform/optimize.h"

namespace unheap {

class Output;

struct OptimizeReport {
    struct Entry {
        Site site;
        std::string_view pass;    // Empty where no pass took it up.
        std::string_view reason;  // Why it stays; empty where it was removed.
        Removal removal;
    };
    struct Part {
        const transform::OptimizedAssembly* result;
        std::string destination;
        std::vector<Entry> removed, left;  // By token and offset.
    };

    std::vector<Part> assemblies;
    std::string folder;
    bool is_dry_run = false;
    bool says_why_not = false;
};

// With `why_not`, also finds the reason for each recurring site that stays, which takes a scan of the assembly.
OptimizeReport::Part describe_optimized(const transform::OptimizedAssembly& result, const Scanner& scanner,
                                        bool why_not);

void write_optimize_text(Output& output, const OptimizeReport& report);
void write_optimize_json(Output& output, const OptimizeReport& report);

}  // namespace unheap
