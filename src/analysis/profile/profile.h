// What one run of a program allocated, and where. It holds only text and numbers, so it outlives the assemblies and can
// be saved.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "analysis/removal.h"
#include "analysis/site.h"

namespace unheap {

// Texts are empty where they are not known.
struct ProfilePlace {
    std::string assembly;
    std::string method;  // As metadata has it.
    uint32_t token = 0;
    std::optional<uint32_t> offset;
    std::string build;  // The module's MVID: tokens and offsets hold for that build only.
    std::string name;   // The method as its author knows it.
    std::string file;
    uint32_t line = 0;
    bool is_framework = false;

    auto operator<=>(const ProfilePlace&) const = default;
};

struct Allocated {
    uint64_t count = 0, bytes = 0;
    double variance = 0;  // Of `bytes`; 0 where they were counted and not sampled.

    Allocated& operator+=(const Allocated& other) {
        count += other.count;
        bytes += other.bytes;
        variance += other.variance;
        return *this;
    }
    // Half the width of the 95% confidence interval of `bytes`.
    uint64_t margin() const;
    static Allocated with_margin(uint64_t count, uint64_t bytes, uint64_t margin);
};

struct ProfileEntry {
    ProfilePlace place;
    std::string type;       // As metadata has it.
    std::string type_name;  // As C# has it.
    std::string via;        // The framework's method that the instruction calls, where that allocates on its behalf.
    bool is_boxed = false;  // The type is a value type.
    Allocated allocated;

    // What the analysis says of the instruction. Only sought outside the framework, and for the heavier entries.
    std::optional<SiteKind> kind;
    std::optional<Escape> escape;
    std::string escape_reason;
    std::optional<Removal> removal;
};

struct ProfileStack {
    std::vector<uint32_t> frames;  // Into Profile::frames, from the outermost.
    std::string type, type_name;
    Allocated allocated;
};

struct Profile {
    std::vector<std::string> command;
    int status = 0;
    bool is_sampled = false;
    size_t process_count = 0;
    Allocated total;

    // Each of these lists divides the total, with the heaviest first.
    std::vector<ProfileEntry> sites;   // By the instruction that allocates.
    std::vector<ProfileEntry> lines;   // By the nearest instruction outside the framework.
    std::vector<ProfileStack> stacks;  // Empty unless they were asked for.
    std::vector<ProfilePlace> frames;

    ExtentTotals removable_bytes() const;
};

// The MVID of an assembly's module, as ProfilePlace has it.
std::string build_of(const Assembly& assembly);

}  // namespace unheap
