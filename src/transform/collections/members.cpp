#include "transform/collections/members.h"

#include <algorithm>

#include "semantics/member_facts.h"
#include "transform/added_code.h"
#include "transform/support_library.h"
#include "types/layout.h"
#include "types/universe.h"

namespace unheap::transform::collections {
namespace {

constexpr std::string_view generic_collections = "System.Collections.Generic";

constexpr Family array_family{"", "ArrayLease`2"};

constexpr Family families[] = {
    {"List`1", "ListLease`2", "KeepableListLease`1"},
    {"StringBuilder", "BuilderLease"},
    {"Dictionary`2", "DictionaryLease`2", "KeepableDictionaryLease`2", true, true},
    {"HashSet`1", "SetLease`1", "KeepableSetLease`1", true, true},
    {"Stack`1", "StackLease`1", "", false, true},
    {"Queue`1", "QueueLease`1", "", false, true},
    {"PriorityQueue`2", "PriorityQueueLease`2"},
};

bool is_string_builder(const Type* type) { return type->is("System.Text", "StringBuilder"); }

bool is_builder_handler(const Type* type) {
    return type->def != nullptr && type->def->enclosing != nullptr && is_string_builder(type->def->enclosing->self) &&
           type->def->name == "AppendInterpolatedStringHandler";
}

bool is_collection_interface(const Type* type) {
    return type->is_interface() && type->def->name_space.starts_with("System.Collections") &&
           type->def->name.find("Compar") == std::string_view::npos;
}

// A type variable could be an element or a seed, which the method may keep or return.
bool is_only_read(const Type* declared, Role role) {
    if (role == Role::Callback) return declared->is_delegate();
    if (declared->kind == TypeKind::ByRef) return is_builder_handler(declared->element);
    return role != Role::Writer && (is_collection_interface(declared) || is_string_builder(declared) ||
                                    declared->is("System.Linq", "IOrderedEnumerable`1"));
}

}  // namespace

const Family* family_of(const Type* type) {
    if (type->kind == TypeKind::Vector) return &array_family;
    const TypeDef* def = type->def;
    if (def == nullptr || def->enclosing != nullptr) return nullptr;
    if (def->name_space != generic_collections && def->name_space != "System.Text") return nullptr;
    const auto* found = std::ranges::find(families, def->name, &Family::name);
    return found != std::end(families) && is_framework_code(*def) ? found : nullptr;
}

const Type* collection_made_by(const ir::Instruction& instruction) {
    if (instruction.op == ir::Op::NewArray) return instruction.type;
    if (instruction.op != ir::Op::NewObject && instruction.op != ir::Op::Call) return nullptr;
    const Method& method = *instruction.method;
    if (method.is(generated_namespace, "Gathered`1", "ToList")) return instruction.type;
    if (instruction.op == ir::Op::Call && !method.is("System.Linq", "Enumerable", "ToList")) return nullptr;
    if (method.def->missing || instruction.type->incomplete || !is_framework_code(*method.def->owner)) return nullptr;
    if (!instruction.type->is_array() && family_of(instruction.type) != nullptr) return instruction.type;
    const bool makes_builder = method.owner->is("System.IO", "StringWriter") &&
                               std::ranges::none_of(signature_of(method).parameters, is_string_builder);
    const TypeDef* builder =
        makes_builder ? method.owner->universe->find_core_type({"System.Text", "StringBuilder"}) : nullptr;
    return builder != nullptr ? builder->self : nullptr;
}

bool is_buffer_site(const ir::Body& body, const ir::Instruction& instruction) {
    if (instruction.op != ir::Op::NewArray || instruction.block == ir::BlockId::None) return false;
    const ir::Instruction& length = body[body.argument_pool[instruction.first_argument]];
    const Type* element = instruction.type->element;
    if (length.op != ir::Op::Integer || length.type->stack != StackKind::Int32 || length.integer <= 0) return false;
    // A pointer cannot be a generic argument.
    if (element->incomplete || element->kind == TypeKind::Pointer || element->kind == TypeKind::FunctionPointer)
        return false;
    return array_size(instruction.type, static_cast<uint64_t>(length.integer)).value_or(0) <= uint64_t{max_spare_bytes};
}

bool gives_stock_encoding(const ir::Instruction& instruction) {
    return instruction.op == ir::Op::Call && facts_of(*instruction.method).has(MemberTrait::GivesStockEncoding);
}

bool is_collection_or_interface(const Type* type) {
    return type->is_reference() && !type->is_array() && (family_of(type) != nullptr || is_collection_interface(type));
}

bool looks_up_one_key(const ir::Instruction& call) {
    return call.is_call() && call.extra == 0 && facts_of(*call.method).has(MemberTrait::LooksUpOneKey);
}

bool stores_as_element(const Method& method, size_t parameter, const Type* collection) {
    const TypeList arguments = method.owner->arguments;
    return facts_of(method).has(MemberTrait::StoresLastArgument) && !arguments.empty() &&
           arguments.back() == collection && parameter + 1 == signature_of(method).parameters.size();
}

bool only_moves_elements(const Method& method) { return facts_of(method).has(MemberTrait::OnlyMovesElements); }

std::optional<MemberUse> use_as_receiver(const Method& method, Role role) {
    switch (role) {
        case Role::Callback: return method.def->name == "Invoke" ? std::optional(MemberUse()) : std::nullopt;
        case Role::Writer: return facts_of(method).writer;
        case Role::View: return facts_of(method).view;
        default: return facts_of(method).self;
    }
}

std::optional<MemberUse> use_as_argument(const Method& method, size_t parameter, Role role, const Type* collection) {
    const TypeList declared = signature_of(method.def->self).parameters;
    if (parameter >= declared.size()) return {};
    const MemberFacts& facts = facts_of(method);
    if (facts.has(MemberTrait::OnlyChecksNull)) return MemberUse();
    const bool is_array = declared[parameter]->kind == TypeKind::Vector || declared[parameter]->is("System", "Array");
    if (is_array && role == Role::Itself) return facts.array;
    if (!is_only_read(declared[parameter], role)) return {};
    if (facts.has(MemberTrait::CopiesSetCapacity) && collection->is(generic_collections, "HashSet`1")) return {};
    return facts.source;
}

}  // namespace unheap::transform::collections
