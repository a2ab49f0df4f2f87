#pragma once

namespace unheap {

// Asks for the calling thread's heap in huge pages, where the system has them. In a short run, faulting in small pages
// one by one takes an eighth of the time. Later calls on the same thread do nothing.
void prefer_huge_pages();

}  // namespace unheap
