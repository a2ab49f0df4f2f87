// A loaded assembly: turns its tokens into types and members, each resolved once.
#pragma once

#include <memory>
#include <vector>

#include "metadata/attributes.h"
#include "metadata/module.h"
#include "types/members.h"

namespace unheap {

class Memos;
class Pdb;
struct FriendAssemblies;

struct LocalVariable {
    const Type* type;
    bool pinned;
};

class Assembly {
public:
    Assembly(Universe& universe, std::unique_ptr<Module> module, uint32_t index, bool is_input, bool is_framework);
    ~Assembly();

    Universe& universe() const { return universe_; }
    const Module& module() const { return *module_; }
    const Metadata& metadata() const { return module_->metadata(); }
    std::string_view name() const { return module_->name(); }
    const std::string& path() const { return module_->path(); }
    // Dense within the universe. Inputs come first, in order; the rest depends on timing, so never sort by it.
    uint32_t index() const { return index_; }
    // Named by the user, and not merely referenced.
    bool is_input() const { return is_input_; }
    // Found in an installed runtime or class library.
    bool is_framework() const { return is_framework_; }
    // Its bodies and private fields are placeholders.
    bool is_reference_assembly() const { return is_reference_assembly_; }
    // Its DebuggableAttribute turns the JIT's optimizer off.
    bool is_debug_build() const { return is_debug_build_; }

    // See Universe::add_support_library.
    bool is_support_library() const { return is_support_library_; }
    void mark_as_support_library() { is_support_library_ = true; }

    // Null where there is none. Only inputs have theirs loaded.
    const Pdb* pdb() const { return pdb_.get(); }
    void set_pdb(std::unique_ptr<Pdb> pdb);

    // These fail, naming the file, for a token of the wrong table or out of range. What cannot be found in other
    // assemblies comes back as a definition that is `missing`.
    const TypeDef& type_def(uint32_t row) const;
    const MethodDef& method_def(uint32_t row) const;
    const FieldDef& field_def(uint32_t row) const;
    const Type* type(Token token) const;      // TypeDef, TypeRef or TypeSpec.
    const Method* method(Token token) const;  // MethodDef, MemberRef or MethodSpec.
    const Field* field(Token token) const;    // Field or MemberRef.
    // Tells the two kinds of MemberRef apart, as `ldtoken` needs.
    bool is_field(Token token) const;
    std::span<const LocalVariable> locals(Token stand_alone_signature) const;
    const Signature& call_signature(Token stand_alone_signature) const;

    // What an AssemblyRef row names; null where it is missing.
    const Assembly* reference(uint32_t row) const;
    // A top-level type that this assembly defines or forwards; null where there is none.
    const TypeDef* find_type(TypeName name) const;
    const TypeDef* find_nested(const TypeDef& enclosing, std::string_view name) const;
    // The TypeDef rows of the types directly inside a type of this assembly, in order.
    std::span<const uint32_t> nested_rows(const TypeDef& enclosing) const;

    Lazy<FriendAssemblies> cached_friends;
    // The tables that higher layers keep about it.
    Memos& memos() const;

private:
    struct Caches;
    // Also gives the last assembly that the search reached, or null if one on the way is missing.
    std::pair<const TypeDef*, const Assembly*> follow_forwarders(TypeName name) const;
    const Type* resolve_type_reference(uint32_t row) const;

    Universe& universe_;
    std::unique_ptr<Module> module_;
    std::unique_ptr<Pdb> pdb_;
    std::unique_ptr<Caches> caches_;
    uint32_t index_;
    bool is_input_, is_framework_, is_reference_assembly_, is_debug_build_;
    bool is_support_library_ = false;
};

bool is_reference_assembly(const Module& module);

// The first such custom attribute of a definition, as a reader that stands at its first argument.
std::optional<ByteReader> find_attribute(const TypeDef& def, TypeName name);
std::optional<ByteReader> find_attribute(const MethodDef& def, TypeName name);
std::optional<ByteReader> find_attribute(const FieldDef& def, TypeName name);

}  // namespace unheap
