// Where hot code begins.
#pragma once

#include <string>
#include <vector>

#include "types/members.h"

namespace unheap {

struct HotRoot {
    const MethodDef* method;
    std::string_view how_often;  // "every frame"
    // Of a coroutine that is started once, only the loops run again and again.
    bool loops_only = false;
};

// The engines' callbacks, coroutines and the methods that `patterns` name, in order of input and token.
std::vector<HotRoot> find_hot_roots(const Universe& universe, std::span<const std::string> patterns);

// The MoveNext that holds the code of a method which Unity could run as a coroutine; otherwise null.
const MethodDef* coroutine_body_of(const MethodDef& stub);

}  // namespace unheap
