#include "semantics/reference_pack.h"

#include "semantics/member_signatures.h"
#include "support/folders.h"
#include "types/inputs/installed_frameworks.h"

namespace unheap {
namespace {

// Empty where there is none. The name comes from a file, and must not lead out of the folder.
std::string path_in_pack(const std::string& folder, std::string_view name) {
    if (name.find_first_of(std::string_view("/\\:\0", 4)) != std::string_view::npos) return {};
    std::string path = join_path(folder, name) + ".dll";
    return is_file(path) ? path : "";
}

LocatedModule open_in_pack(const std::string& folder, std::string_view name) {
    const std::string path = path_in_pack(folder, name);
    if (path.empty()) return {};
    return {std::make_unique<Module>(MappedFile::open(path)), true};
}

std::vector<LocatedModule> core_contract_in(const std::string& folder, FrameworkFamily family) {
    std::vector<LocatedModule> modules;
    modules.push_back(
        {std::make_unique<Module>(MappedFile::open(join_path(folder, core_contract_of(family)) + ".dll")), true});
    return modules;
}

template <typename Def>
std::optional<Access> find_among(std::span<const Def> members, std::string_view signature) {
    const std::string_view name = name_in_signature(signature);
    for (const Def& member : members) {
        if (member.name == name && signature_text(member) == signature) return member.access();
    }
    return {};
}

}  // namespace

std::unique_ptr<ReferencePack> ReferencePack::find(FrameworkVersion version) {
    const std::string folder = find_reference_pack(version.family, dotted_number(version));
    if (folder.empty() || path_in_pack(folder, core_contract_of(version.family)).empty()) return nullptr;
    return std::make_unique<ReferencePack>(folder, version.family);
}

ReferencePack::ReferencePack(const std::string& folder, FrameworkFamily family)
    : universe_(default_runtime({family}), core_contract_in(folder, family),
                [folder](std::string_view name) { return open_in_pack(folder, name); }) {}

const TypeDef* find_type_by_full_name(const Assembly& assembly, std::string_view name) {
    const std::string_view outermost = name.substr(0, name.find('+'));
    const size_t dot = outermost.rfind('.');
    const TypeDef* type =
        assembly.find_type({dot != std::string_view::npos ? outermost.substr(0, dot) : "", outermost.substr(dot + 1)});
    for (size_t start = outermost.size() + 1; type != nullptr && start <= name.size();) {
        const std::string_view nested = name.substr(start, name.find('+', start) - start);
        type = type->assembly->find_nested(*type, nested);
        start += nested.size() + 1;
    }
    return type;
}

std::optional<Access> find_declared_member(const TypeDef& type, std::string_view signature) {
    const std::optional<Access> method = find_among(methods_of(type), signature);
    return method ? method : find_among(fields_of(type), signature);
}

}  // namespace unheap
