#include "silent_allocator.h"

namespace unheap::profiler {
namespace {

constexpr Guid metadata_emit = {0xBA3FEE4C, 0xECB9, 0x4E41, {0x83, 0xB7, 0x18, 0x3F, 0xA4, 0x1C, 0xD8, 0x59}};

// A tiny header for two bytes of code, `ldnull`, `ret`.
constexpr std::array<uint8_t, 3> return_null = {2 << 2 | 2, 0x14, 0x2A};

// 0 where there is none.
uint32_t find_handle_method(Interface import, const char16_t* name) {
    uint32_t type = 0;
    uint32_t method = 0;
    const bool is_found =
        import.call<9>(u"System.RuntimeTypeHandle", uint32_t{0}, &type) == success &&  // FindTypeDefByName
        import.call<27>(type, name, nullptr, uint32_t{0}, &method) == success;         // FindMethod
    return is_found ? method : 0;
}

bool replace_shortcut(const Clr& clr, ModuleId core_library, Interface import) {
    const uint32_t shortcut = find_handle_method(import, u"InternalAllocNoChecks_FastPath");
    if (shortcut == 0) return true;
    // A method with IL must have an address in the file, though the body that is set here takes its place.
    uint32_t any_address = 0;
    import.call<30>(find_handle_method(import, u"GetHashCode"), nullptr, nullptr, uint32_t{0}, nullptr, nullptr,
                    nullptr, nullptr, &any_address, nullptr);  // GetMethodProps
    const Interface emit = import.query(metadata_emit);
    if (!emit) return false;
    constexpr uint32_t same_flags = UINT32_MAX, plain_il = 0;
    const bool is_replaced = any_address != 0 && clr.set_body({core_library, shortcut}, return_null.data()) &&
                             emit.call<30>(shortcut, same_flags, any_address, plain_il) == success;  // SetMethodProps
    emit.release();
    return is_replaced;
}

}  // namespace

bool turn_off_silent_allocator(const Clr& clr, ModuleId core_library) {
    if (clr.version().major < 10) return true;
    const Interface import = clr.metadata_of(core_library, true);
    if (!import) return false;
    const bool is_off = replace_shortcut(clr, core_library, import);
    import.release();
    return is_off;
}

}  // namespace unheap::profiler
