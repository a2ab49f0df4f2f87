#include "ir/verify.h"

#include <algorithm>

#include "ir/verify/checks.h"

namespace unheap::ir {

void Verification::add_problem(Value at, fmt::string_view format, fmt::format_args arguments) {
    problems.push_back({at, at != Value::None ? body[at].offset : 0, fmt::vformat(format, arguments)});
}

std::vector<Problem> verify(const Body& body, Author author) {
    Verification verification{body, author};
    // What the importer makes is sound by construction.
    if (author == Author::Rewriter) check_structure(verification);
    if (!verification.problems.empty()) return std::move(verification.problems);

    const FlowGraph graph(body, Edges::Exceptional);
    if (author == Author::Rewriter) check_dominance(verification, graph);
    if (!verification.problems.empty()) return std::move(verification.problems);

    for (const BlockId block : body.block_ids()) {
        if (!graph.reachable(block)) continue;
        for (const Value value : body.code(block)) {
            check_regions(verification, value);
            check_operands(verification, value);
            check_names(verification, value);
            if (author == Author::Rewriter) check_constraints(verification, value);
        }
    }
    return std::move(verification.problems);
}

}  // namespace unheap::ir
