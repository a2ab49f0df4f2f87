#include "semantics/framework_table.h"

#include <algorithm>
#include <map>
#include <set>

#include "harness/harness.h"
#include "harness/load.h"
#include "harness/packs.h"
#include "semantics/absent_references.h"
#include "semantics/member_signatures.h"
#include "support/error.h"
#include "support/folders.h"
#include "types/access.h"
#include "types/names.h"

namespace unheap::test {
namespace {

// The public types that the assemblies of one pack define.
class SampledPack {
public:
    explicit SampledPack(FrameworkVersion sampled) : version(sampled), pack_(pack_folder(sampled), sampled.family) {
        std::vector<std::string> names{"mscorlib", "System", "System.Core"};
        if (version.family != FrameworkFamily::Desktop) {
            for (const FolderEntry& entry : list_folder(pack_folder(version))) {
                if (has_extension(entry.name, ".dll")) names.emplace_back(without_extension(entry.name));
            }
        }
        for (const std::string& name : names) {
            const Assembly* assembly = pack_.assembly(name);
            if (assembly == nullptr) continue;
            for (const uint32_t row : assembly->metadata().rows(Table::TypeDef)) {
                const TypeDef& type = assembly->type_def(row);
                if (is_public_type(&type)) types_.emplace(full_name(type), &type);
            }
        }
    }

    const TypeDef* type(std::string_view name) const {
        const auto found = types_.find(name);
        return found != types_.end() ? found->second : nullptr;
    }

    bool has(std::string_view name, std::string_view signature) const {
        const auto access = type(name) != nullptr ? find_declared_member(*type(name), signature) : std::nullopt;
        return access && *access >= Access::Family;
    }

    FrameworkVersion version;

private:
    ReferencePack pack_;
    std::map<std::string, const TypeDef*, std::less<>> types_;
};

const std::vector<std::unique_ptr<SampledPack>>& sampled_packs() {
    static const auto packs = [] {
        std::vector<std::unique_ptr<SampledPack>> all;
        for (const FrameworkVersion version : sampled_versions()) all.push_back(std::make_unique<SampledPack>(version));
        return all;
    }();
    return packs;
}

// The first version of each family from which all later ones pass the test.
template <typename Test>
FirstVersions first_versions(const Test& test) {
    FirstVersions first;
    for (const auto& pack : sampled_packs()) {
        uint16_t& number = first.in(pack->version.family);
        number = !test(*pack) ? 0 : number != 0 ? number : pack->version.number;
    }
    return first;
}

FirstVersions true_versions(std::string_view type) {
    return first_versions([&](const SampledPack& pack) { return pack.type(type) != nullptr; });
}

FirstVersions true_versions(std::string_view type, std::string_view signature) {
    return first_versions([&](const SampledPack& pack) { return pack.has(type, signature); });
}

std::string true_line(std::string_view type) {
    std::string line = std::string(type) + " |";
    const FirstVersions since = true_versions(type);
    std::string_view home;
    for (const auto& pack : sampled_packs()) {
        const FrameworkVersion version = pack->version;
        if (!since.reach(version)) continue;
        if (version.number != since.in(version.family) && home == pack->type(type)->assembly->name()) continue;
        home = pack->type(type)->assembly->name();
        line += ' ' + short_name(version) + (home != core_contract_of(version.family) ? '=' + std::string(home) : "");
    }
    return line;
}

std::string true_line(std::string_view type, std::string_view signature) {
    const FirstVersions since = true_versions(type, signature);
    std::string line = "    " + std::string(signature);
    if (since == true_versions(type)) return line;
    line += " |";
    for (const FrameworkVersion version : sampled_versions()) {
        if (since.in(version.family) == version.number) line += ' ' + short_name(version);
    }
    return line;
}

TEST(FrameworkTable, GivesEachTypeItsHomeInEveryPack) {
    ASSERT_GT(all_framework_types().size(), 100U);
    for (const FrameworkType* type : all_framework_types()) {
        const auto is_right = [&](const auto& pack) {
            const TypeDef* real = pack->type(type->name);
            return type->home_in(pack->version) == (real != nullptr ? real->assembly->name() : "");
        };
        EXPECT_TRUE(std::ranges::all_of(sampled_packs(), is_right)) << "It should read:\n" << true_line(type->name);
    }
}

// In both directions: `optimize` relies on what is listed as present, and `verify` on what is listed as absent.
TEST(FrameworkTable, ListsEachMemberForExactlyThePacksThatHaveIt) {
    for (const FrameworkType* type : all_framework_types()) {
        for (const FrameworkMember& member : type->members) {
            const auto is_right = [&](const auto& pack) {
                return member.since.reach(pack->version) == pack->has(type->name, member.signature);
            };
            EXPECT_TRUE(std::ranges::all_of(sampled_packs(), is_right))
                << "Under " << type->name << ", if the signature is right, it should read:\n"
                << true_line(type->name, member.signature);
            EXPECT_TRUE(member.since != FirstVersions() || !member.only_on.empty())
                << "No pack has " << member.signature;
        }
    }
}

// Support code that uses an unlisted member is correct, but is lost to all targets older than the installed runtime.
TEST(FrameworkTable, ListsAllThatTheSupportLibraryUses) {
    const Assembly& library = load(binary_path("src/Unheap.Support.dll"));
    const Metadata& metadata = library.metadata();
    std::map<std::string, std::set<std::string>> wanted;
    const auto want_type = [&](Token token) {
        const std::string name = full_name(*library.type(token)->def);
        const bool is_for_the_compiler = name.ends_with("Attribute") || name.starts_with("System.Attribute") ||
                                         name.ends_with("DebuggingModes") || name.ends_with("SecurityAction") ||
                                         name.ends_with("MethodImplOptions");
        if (!is_for_the_compiler && find_framework_type(name) == nullptr) wanted[name];
        return is_for_the_compiler ? "" : name;
    };
    for (const uint32_t row : metadata.rows(Table::TypeRef)) want_type({Table::TypeRef, row});
    for (const uint32_t row : metadata.rows(Table::MemberRef)) {
        const Token parent = parent_type_reference(metadata, row);
        const std::string name = parent ? want_type(parent) : "";
        const std::string signature = signature_text(metadata, {Table::MemberRef, row});
        const FrameworkType* type = find_framework_type(name);
        if (!name.empty() && (type == nullptr || type->find(signature) == nullptr)) wanted[name].insert(signature);
    }
    std::string lines;
    for (const auto& [type, signatures] : wanted) {
        lines += true_line(type) + '\n';
        for (const std::string& signature : signatures) lines += true_line(type, signature) + '\n';
    }
    EXPECT_TRUE(wanted.empty()) << "Add to src/semantics/framework/:\n" << lines;
}

}  // namespace
}  // namespace unheap::test
