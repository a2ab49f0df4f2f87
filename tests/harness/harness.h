// Everything that a typical test needs.
#pragma once

#include <gtest/gtest.h>

#include "harness/compile.h"
#include "harness/files.h"
#include "harness/run.h"

namespace unheap::test {

// For EXPECT_TRUE, which then shows the whole text.
inline testing::AssertionResult contains(std::string_view text, std::string_view part) {
    const bool found = text.find(part) != std::string_view::npos;
    return testing::AssertionResult(found) << '"' << part << (found ? "\" is in:\n" : "\" is not in:\n") << text;
}

}  // namespace unheap::test
