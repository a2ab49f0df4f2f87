// The one table of rules.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace unheap {

// In the order of the table, which is also the order in which reports list them.
enum class Rule : uint8_t {
    InvalidIl,
    RefStructOnHeap,
    RefStructTypeArgument,
    DanglingReference,
    ReadonlyWrite,
    InvalidInlineArray,
    AbsentReference,
    NoAlloc,
    LostMutation,
    ImpossibleTypeTest,
    StackallocInLoop,
    HotAllocation,
    EngineAllocation,
    AsyncAllocation,
    LargeObject,
    CopyingGetter,
    HiddenBox,
    StringBox,
    ColdClosure,
    DefensiveCopy,
    WastedPadding,
};
constexpr size_t rule_count = static_cast<size_t>(Rule::WastedPadding) + 1;

enum class Severity : uint8_t { Off, Note, Warning, Error };

constexpr std::array<std::string_view, 4> severity_names = {"off", "note", "warning", "error"};

constexpr std::string_view name_of(Severity severity) { return severity_names[static_cast<size_t>(severity)]; }

struct RuleInfo {
    Rule rule;
    std::string_view code;  // Never changes, and is never given to another rule.
    std::string_view name;
    Severity severity;  // Unless the user sets another.
    std::string_view summary;
};

std::span<const RuleInfo> rule_table();
const RuleInfo& info_of(Rule rule);
// By name or by code.
std::optional<Rule> find_rule(std::string_view text);
// The same, but fails with a suggestion. `where` starts the message.
Rule rule_named(std::string_view text, std::string_view where);

}  // namespace unheap
