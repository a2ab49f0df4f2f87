#include "analysis/escape/pointers.h"

#include <algorithm>

#include "ir/uses.h"

namespace unheap::points_to {
namespace {

using ir::Op;
using ir::Value;

bool is_managed_address(const Type* type) { return type != nullptr && type->stack >= StackKind::Reference; }

// IL may also pass or store a managed address as a pointer without converting it.
bool converts_silently(const ir::Body& body, Value value) {
    const ir::Instruction& instruction = body[value];
    const auto arguments = body.arguments(value);
    const auto loses = [&](Value argument, const Type* place) {
        return is_managed_address(body[argument].type) && !is_managed_address(place);
    };
    switch (instruction.op) {
        case Op::StoreVariable: return loses(arguments.back(), body[instruction.variable].type);
        case Op::Store:
        case Op::StoreElement: return loses(arguments.back(), instruction.operand_type);
        case Op::StoreField:
        case Op::StoreStatic: return loses(arguments.back(), instruction.field->type);
        case Op::Return: return !arguments.empty() && loses(arguments.back(), signature_of(*body.method).result);
        case Op::Call:
        case Op::CallVirtual:
        case Op::NewObject: {
            const TypeList parameters = signature_of(*instruction.method).parameters;
            for (size_t back = 1; back <= std::min(parameters.size(), arguments.size()); ++back) {
                if (loses(arguments[arguments.size() - back], parameters[parameters.size() - back])) return true;
            }
            return false;
        }
        default: return false;
    }
}

class PointerSearch {
public:
    explicit PointerSearch(const ir::Body& body)
        : body_(body), uses_(body), seen_values_(body.instructions.size()), seen_variables_(body.variables.size()) {}

    void add(Value pointer) {
        if (seen_values_[ir::index_of(pointer)]) return;
        seen_values_[ir::index_of(pointer)] = true;
        pending_.push_back(pointer);
    }

    bool all_stay_inside() {
        while (!pending_.empty()) {
            const Value pointer = pending_.back();
            pending_.pop_back();
            if (!std::ranges::all_of(uses_.of(pointer), [&](Value user) { return follow(pointer, user); }))
                return false;
        }
        return true;
    }

private:
    bool follow(Value pointer, Value user) {
        switch (body_[user].op) {
            case Op::Unary:
            case Op::Binary:
            case Op::FieldAddress: add(user); return true;
            case Op::Compare:
            case Op::Branch:
            case Op::Load:
            case Op::LoadField:
            case Op::InitObject:
            case Op::InitBlock:
            case Op::CopyBlock: return true;
            case Op::Store:
            case Op::StoreField: return body_.argument(user, 1) != pointer;
            case Op::StoreVariable: return follow(body_[user].variable);
            default: return false;
        }
    }

    bool follow(ir::VariableId variable) {
        if (seen_variables_[ir::index_of(variable)]) return true;
        seen_variables_[ir::index_of(variable)] = true;
        for (const Value access : uses_.of(variable)) {
            if (body_[access].op == Op::LoadVariable) add(access);
        }
        return !body_[variable].address_taken;
    }

    const ir::Body& body_;
    const ir::Uses uses_;
    std::vector<bool> seen_values_, seen_variables_;
    std::vector<Value> pending_;
};

}  // namespace

bool pointers_stay_inside(const ir::Body& body) {
    PointerSearch search(body);
    for (const ir::BlockId block : body.block_ids()) {
        for (const Value value : body.code(block)) {
            if (converts_silently(body, value)) return false;
            if (body[value].op == Op::Unary && is_managed_address(body[body.argument(value, 0)].type))
                search.add(value);
        }
    }
    return search.all_stay_inside();
}

}  // namespace unheap::points_to
