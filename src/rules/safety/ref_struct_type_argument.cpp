// ref-struct-type-argument: a ref struct for a type parameter without `allows ref struct`.
#include "rules/safety/checks.h"
#include "support/error.h"
#include "types/csharp_names.h"

namespace unheap {
namespace {

template <typename Definition>
void check_arguments_of(const Definition& generic, TypeList arguments, const Place& place,
                        std::vector<Finding>& findings) {
    if (generic.missing) return;
    for (size_t position = 0; position < arguments.size(); ++position) {
        if (!may_be_ref_struct(arguments[position], place)) continue;
        const auto parameters = generic_parameters(generic);
        if (position >= parameters.size() || (parameters[position].flags & generic_flag::allow_byref_like) != 0)
            continue;
        const std::string owner = csharp_name(generic);
        findings.push_back({Rule::RefStructTypeArgument, place,
                            fmt::format("{} is or may be a ref struct, but the type parameter {} of {} lacks "
                                        "'allows ref struct' (CS9244).",
                                        type_name_at(arguments[position], place), parameters[position].name, owner),
                            owner});
    }
}

}  // namespace

void check_type_arguments(const TypeMention& mention, std::vector<Finding>& findings) {
    if (mention.type->kind != TypeKind::Instance) return;
    check_arguments_of(*mention.type->def, mention.type->arguments, mention.place, findings);
}

void check_method_type_arguments(const Method& method, const Place& place, std::vector<Finding>& findings) {
    check_arguments_of(*method.def, method.arguments, place, findings);
}

}  // namespace unheap
