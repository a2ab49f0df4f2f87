#include "harness/load.h"

#include <map>
#include <memory>

#include "support/error.h"
#include "types/workspace.h"

namespace unheap::test {

const Assembly& load(const std::string& path) {
    static std::map<std::string, std::unique_ptr<Workspace>> loaded;
    std::unique_ptr<Workspace>& workspace = loaded[path];
    if (!workspace) workspace = std::make_unique<Workspace>(WorkspaceOptions{.paths = {path}});
    return *workspace->assemblies().front();
}

const TypeDef& type_named(const Assembly& assembly, std::string_view name) {
    std::vector<const TypeDef*> found;
    for (const uint32_t row : assembly.metadata().rows(Table::TypeDef)) {
        if (assembly.type_def(row).name == name) found.push_back(&assembly.type_def(row));
    }
    if (found.size() != 1) fail("{}: {} types are named {}", assembly.path(), found.size(), name);
    return *found.front();
}

const MethodDef& method_named(const Assembly& assembly, std::string_view type, std::string_view name) {
    std::vector<const MethodDef*> found;
    for (const MethodDef& method : methods_of(type_named(assembly, type))) {
        if (method.name == name) found.push_back(&method);
    }
    if (found.size() != 1) fail("{}: {} methods are named {}::{}", assembly.path(), found.size(), type, name);
    return *found.front();
}

}  // namespace unheap::test
