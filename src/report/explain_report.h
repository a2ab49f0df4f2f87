// The answers of `explain`, as text and as JSON.
#pragma once

#include "analysis/explanation.h"

namespace unheap {

class JsonWriter;
class Output;

struct ExplainedModel {
    Runtime runtime;
    Tier tier;
    std::vector<const Cost*> costs;  // One for each method.
};

struct ExplainReport {
    Tier tier = Tier::Optimized;
    size_t depth = 0;  // Of the callee tree.
    bool as_il = false;
    std::vector<Explanation> methods;
    std::vector<ExplainedModel> compared;  // Empty without --compare.
};

void write_explain_text(Output& output, const ExplainReport& report);
void write_explain_json(JsonWriter& json, const ExplainReport& report);

}  // namespace unheap
