// Typed rows, with ECMA-335's names. Each member is one column, in order: `metadata.row<TypeDefRow>(3).name`.
#pragma once

#include "metadata/token.h"

namespace unheap {

enum class StringIndex : uint32_t {};
enum class BlobIndex : uint32_t {};
enum class GuidIndex : uint32_t {};

// A column that points into one table holds its row number; a coded index holds a Token.
// clang-format off
#define UNHEAP_ROW(name, ...) struct name##Row { static constexpr Table table = Table::name; __VA_ARGS__ }
UNHEAP_ROW(Module, uint32_t generation; StringIndex name; GuidIndex mvid, enc_id, enc_base_id;);
UNHEAP_ROW(TypeRef, Token scope; StringIndex name, name_space;);
UNHEAP_ROW(TypeDef, uint32_t flags; StringIndex name, name_space; Token extends; uint32_t field_list, method_list;);
UNHEAP_ROW(Field, uint32_t flags; StringIndex name; BlobIndex signature;);
UNHEAP_ROW(MethodDef, uint32_t rva, impl_flags, flags; StringIndex name; BlobIndex signature; uint32_t param_list;);
UNHEAP_ROW(Param, uint32_t flags, sequence; StringIndex name;);
UNHEAP_ROW(InterfaceImpl, uint32_t type; Token interface;);
UNHEAP_ROW(MemberRef, Token parent; StringIndex name; BlobIndex signature;);
UNHEAP_ROW(Constant, uint32_t type; Token parent; BlobIndex value;);
UNHEAP_ROW(CustomAttribute, Token parent, constructor; BlobIndex value;);
UNHEAP_ROW(FieldMarshal, Token parent; BlobIndex native_type;);
UNHEAP_ROW(DeclSecurity, uint32_t action; Token parent; BlobIndex permission_set;);
UNHEAP_ROW(ClassLayout, uint32_t packing_size, class_size, parent;);
UNHEAP_ROW(FieldLayout, uint32_t offset, field;);
UNHEAP_ROW(StandAloneSig, BlobIndex signature;);
UNHEAP_ROW(EventMap, uint32_t parent, event_list;);
UNHEAP_ROW(Event, uint32_t flags; StringIndex name; Token type;);
UNHEAP_ROW(PropertyMap, uint32_t parent, property_list;);
UNHEAP_ROW(Property, uint32_t flags; StringIndex name; BlobIndex signature;);
UNHEAP_ROW(MethodSemantics, uint32_t semantics, method; Token association;);
UNHEAP_ROW(MethodImpl, uint32_t type; Token body, declaration;);
UNHEAP_ROW(ModuleRef, StringIndex name;);
UNHEAP_ROW(TypeSpec, BlobIndex signature;);
UNHEAP_ROW(ImplMap, uint32_t flags; Token member; StringIndex import_name; uint32_t import_scope;);
UNHEAP_ROW(FieldRva, uint32_t rva, field;);
UNHEAP_ROW(Assembly, uint32_t hash_algorithm, major, minor, build, revision, flags; BlobIndex public_key;
           StringIndex name, culture;);
UNHEAP_ROW(AssemblyRef, uint32_t major, minor, build, revision, flags; BlobIndex public_key_or_token;
           StringIndex name, culture; BlobIndex hash;);
UNHEAP_ROW(File, uint32_t flags; StringIndex name; BlobIndex hash;);
UNHEAP_ROW(ExportedType, uint32_t flags, type_def_id; StringIndex name, name_space; Token implementation;);
UNHEAP_ROW(ManifestResource, uint32_t offset, flags; StringIndex name; Token implementation;);
UNHEAP_ROW(NestedClass, uint32_t nested, enclosing;);
UNHEAP_ROW(GenericParam, uint32_t number, flags; Token owner; StringIndex name;);
UNHEAP_ROW(MethodSpec, Token method; BlobIndex instantiation;);
UNHEAP_ROW(GenericParamConstraint, uint32_t owner; Token constraint;);
UNHEAP_ROW(Document, BlobIndex name; GuidIndex hash_algorithm; BlobIndex hash; GuidIndex language;);
UNHEAP_ROW(MethodDebugInformation, uint32_t document; BlobIndex sequence_points;);
UNHEAP_ROW(LocalScope, uint32_t method, import_scope, variable_list, constant_list, start_offset, length;);
UNHEAP_ROW(LocalVariable, uint32_t attributes, index; StringIndex name;);
UNHEAP_ROW(LocalConstant, StringIndex name; BlobIndex signature;);
UNHEAP_ROW(ImportScope, uint32_t parent; BlobIndex imports;);
UNHEAP_ROW(StateMachineMethod, uint32_t move_next, kickoff;);
UNHEAP_ROW(CustomDebugInformation, Token parent; GuidIndex kind; BlobIndex value;);
#undef UNHEAP_ROW
// clang-format on

}  // namespace unheap
