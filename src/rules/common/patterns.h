// The patterns by which unheap.toml and the command line name code.
#pragma once

#include <span>
#include <string>

#include "types/members.h"

namespace unheap {

// A pattern is a glob for a method, as `--method` takes it, or for a type, which stands for all its members.
bool pattern_matches(std::string_view pattern, const TypeDef& type);
bool pattern_matches(std::string_view pattern, const MethodDef& method);

// Whether a method comes with its type where a type is made a root or given a contract. The constructors of a class do
// not, as they set an object up; nor does what the compiler wrote, which counts through its callers.
bool is_ordinary_member(const MethodDef& method);

// It matches, and the method is an ordinary member or the pattern names it as a constructor.
bool pattern_selects(std::string_view pattern, const MethodDef& method);
bool any_pattern_selects(std::span<const std::string> patterns, const MethodDef& method);

}  // namespace unheap
