#pragma once

#include <string>
#include <string_view>

#include "harness/harness.h"

namespace unheap::test {

// The folder of all packages, which are made once from the build under test.
const std::string& packages_folder();
// The only one whose name ends so.
std::string package_file(std::string_view ending);

// A new folder outside the checkout, whose path has spaces and accents. In it, NuGet sees only our packages.
std::string users_folder();

// Runs in `folder`, with a package cache of its own, so that no package of an earlier build is reused.
ProcessResult run_dotnet(const std::string& folder, Words arguments);

}  // namespace unheap::test
