#include "semantics/framework_version.h"

#include <algorithm>
#include <charconv>

#include "metadata/attributes.h"
#include "support/error.h"

namespace unheap {
namespace {

struct FamilyNames {
    FrameworkFamily family;
    std::string_view abbreviation, moniker, display, core_contract;
};

// In the order of the enumeration.
constexpr FamilyNames family_names[] = {
    {FrameworkFamily::Core, "net", ".NETCoreApp,Version=v", ".NET", "System.Runtime"},
    {FrameworkFamily::Standard, "std", ".NETStandard,Version=v", ".NET Standard", "netstandard"},
    {FrameworkFamily::Desktop, "fx", ".NETFramework,Version=v", ".NET Framework", "mscorlib"},
};

const FamilyNames& names_of(FrameworkFamily family) { return family_names[static_cast<size_t>(family)]; }

uint16_t version_number(uint32_t major, uint32_t minor = 0, uint32_t build = 0) {
    return static_cast<uint16_t>(std::min(major, 600U) * 100 + std::min(minor, 9U) * 10 + std::min(build, 9U));
}

// Reads "4.6.2" from the start of the text.
uint16_t read_version_number(std::string_view text) {
    std::array<uint32_t, 3> parts{};
    for (uint32_t& part : parts) {
        const char* end = std::from_chars(text.data(), text.data() + text.size(), part).ptr;
        text.remove_prefix(static_cast<size_t>(end - text.data()));
        if (!text.starts_with('.')) break;
        text.remove_prefix(1);
    }
    return version_number(parts[0], parts[1], parts[2]);
}

std::optional<AssemblyRefRow> reference_named(const Metadata& metadata, std::string_view name) {
    for (const uint32_t row : metadata.rows(Table::AssemblyRef)) {
        const auto reference = metadata.row<AssemblyRefRow>(row);
        if (metadata.string(reference.name) == name) return reference;
    }
    return {};
}

// For an assembly without a TargetFramework attribute.
uint16_t referenced_version_number(const Metadata& metadata, const FrameworkTarget& target) {
    if (target.family == FrameworkFamily::Core && target.major >= 5) return version_number(target.major);
    const std::optional<AssemblyRefRow> core = reference_named(metadata, core_contract_of(target.family));
    if (!core) return 0;
    switch (target.family) {
        // System.Runtime is 4.2.0 in .NET Core 2.0, 4.2.1 from 2.1 on, and 4.2.2 in 3.1.
        case FrameworkFamily::Core: return core->build == 0 ? 200 : core->build == 1 ? 210 : 310;
        case FrameworkFamily::Standard: return version_number(core->major, core->minor);
        case FrameworkFamily::Desktop: break;
    }
    // Silverlight, Xamarin and portable libraries have an mscorlib 2.0.5 or 5.0.5.
    if (core->minor != 0 || core->build != 0) return 0;
    if (core->major == 2) return reference_named(metadata, "System.Core") ? 350 : 200;
    return core->major == 4 ? 400 : 0;
}

}  // namespace

std::optional<FrameworkVersion> parse_framework_version(std::string_view text) {
    for (const FamilyNames& names : family_names) {
        if (!text.starts_with(names.abbreviation)) continue;
        const uint16_t number = read_version_number(text.substr(names.abbreviation.size()));
        if (number != 0) return FrameworkVersion{names.family, number};
    }
    return {};
}

std::string dotted_number(FrameworkVersion version) {
    const std::string text = fmt::format("{}.{}", version.major(), version.number / 10 % 10);
    return version.number % 10 == 0 ? text : fmt::format("{}.{}", text, version.number % 10);
}

std::string short_name(FrameworkVersion version) {
    const bool is_whole = version.family == FrameworkFamily::Core && version.major() >= 5;
    return std::string(names_of(version.family).abbreviation) +
           (is_whole ? std::to_string(version.major()) : dotted_number(version));
}

std::string display_name(FrameworkVersion version) {
    const bool is_net_core = version.family == FrameworkFamily::Core && version.major() < 5;
    return fmt::format("{}{} {}", names_of(version.family).display, is_net_core ? " Core" : "", dotted_number(version));
}

std::string_view core_contract_of(FrameworkFamily family) { return names_of(family).core_contract; }

TargetVersion target_version_of(const Module& module) {
    const Metadata& metadata = module.metadata();
    const FrameworkTarget target = framework_target_of(module);
    TargetVersion result{{target.family}};
    result.names_implementation = reference_named(metadata, "System.Private.CoreLib").has_value();

    std::optional<ByteReader> attribute =
        find_attribute(metadata, {Table::Assembly, 1}, {"System.Runtime.Versioning", "TargetFrameworkAttribute"});
    if (!attribute) {
        result.version.number = referenced_version_number(metadata, target);
        result.is_exact = target.family == FrameworkFamily::Standard || target.major >= 5;
    } else if (const std::string_view moniker = read_attribute_string(*attribute),
               prefix = names_of(target.family).moniker;
               moniker.starts_with(prefix)) {
        result.version.number = read_version_number(moniker.substr(prefix.size()));
        result.is_exact = true;
    }
    // Unity's profile of .NET Framework also has what .NET Standard 2.1 has.
    if (result.version.number == 0 || (target.uses_unity && target.family == FrameworkFamily::Desktop)) {
        result.is_exact = false;
    }
    return result;
}

}  // namespace unheap
