// Code that runs only while a field is still null, and fills it: `cache ??= new Table()`.
#pragma once

#include "analysis/site.h"

namespace unheap {

// Sets such blocks to Once. `frequencies` has one entry for each block, with Throw and Loop already marked.
void mark_lazy_initialization(const ir::Body& body, std::span<Frequency> frequencies);

}  // namespace unheap
