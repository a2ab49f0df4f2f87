// A member's name and signature as text, by which it is recognised in any version of the framework:
//
//     static IndexOf`1(ReadOnlySpan<!!0>, !!0): Int32
//     get_Item(Int32): modreq(InAttribute) !0&
//     Empty: String
//
// Types go by their simple names, and a result of Void is left out. Custom modifiers count, as they do for the runtime.
// Nothing is resolved, so a definition and a reference to it read the same whatever is installed.
#pragma once

#include <string>
#include <vector>

#include "types/assembly.h"

namespace unheap {

// `member` is a Field, MethodDef or MemberRef. The tokens of the types that its signature names are added to `types`.
std::string signature_text(const Metadata& metadata, Token member, std::vector<Token>* types = nullptr);

// The definition must have a token.
inline std::string signature_text(const MethodDef& def) { return signature_text(def.assembly().metadata(), def.token); }
inline std::string signature_text(const FieldDef& def) {
    return signature_text(def.owner->assembly->metadata(), def.token);
}

// "IndexOf", for the first example above.
std::string_view name_in_signature(std::string_view text);

}  // namespace unheap
