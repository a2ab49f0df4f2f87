// The flags of ECMA-335 II.23.1 and the element types of signatures.
#pragma once

#include <cstdint>

namespace unheap {

// clang-format off
enum class ElementType : uint8_t {
    End, Void, Boolean, Char, I1, U1, I2, U2, I4, U4, I8, U8, R4, R8, String, Ptr, ByRef, ValueType, Class, Var, Array,
    GenericInst, TypedByRef, I = 0x18, U, FnPtr = 0x1B, Object, SzArray, MVar, CModReqd, CModOpt,
    Sentinel = 0x41, Pinned = 0x45,
};

// The low three bits of a field's or a method's flags.
enum class Access : uint8_t { CompilerControlled, Private, FamilyAndAssembly, Assembly, Family, FamilyOrAssembly, Public };

// The low three bits of a type's flags.
enum class Visibility : uint8_t {
    NotPublic, Public, NestedPublic, NestedPrivate, NestedFamily, NestedAssembly, NestedFamilyAndAssembly,
    NestedFamilyOrAssembly,
};

namespace type_flag {
constexpr uint32_t sequential_layout = 0x8, explicit_layout = 0x10, interface = 0x20, abstract = 0x80, sealed = 0x100,
    special_name = 0x400, import = 0x1000, serializable = 0x2000, before_field_init = 0x100000;
}
namespace field_flag {
constexpr uint16_t is_static = 0x10, init_only = 0x20, literal = 0x40, has_rva = 0x100;
}
namespace method_flag {
constexpr uint16_t is_static = 0x10, final = 0x20, is_virtual = 0x40, hide_by_sig = 0x80, new_slot = 0x100,
    check_access_on_override = 0x200, abstract = 0x400, special_name = 0x800, runtime_special_name = 0x1000,
    pinvoke = 0x2000, has_security = 0x4000, require_security_object = 0x8000;
}
namespace impl_flag {
constexpr uint16_t code_type_mask = 0x3, unmanaged = 0x4, no_inlining = 0x8, synchronized = 0x20,
    no_optimization = 0x40, aggressive_inlining = 0x100, aggressive_optimization = 0x200, internal_call = 0x1000,
    async = 0x2000;
}
namespace param_flag {
constexpr uint16_t in = 0x1, out = 0x2, optional = 0x10;
}
namespace generic_flag {
constexpr uint16_t covariant = 0x1, contravariant = 0x2, reference_type = 0x4, value_type = 0x8,
    default_constructor = 0x10, allow_byref_like = 0x20;
}
// The first byte of a signature.
namespace signature_flag {
constexpr uint8_t kind_mask = 0x0F, vararg = 0x5, field = 0x6, locals = 0x7, property = 0x8, instantiation = 0xA,
    generic = 0x10, has_this = 0x20, explicit_this = 0x40;
}
// clang-format on

}  // namespace unheap
