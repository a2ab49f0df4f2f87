#include "emit/rewriting.h"
#include "ir/edit.h"
#include "ir/import.h"
#include "support/arena.h"
#include "types/definitions.h"
#include "types/universe.h"
#include "types/workspace.h"

namespace unheap::test {
namespace {

using namespace ir;

// Adds `struct Twin<T> where T : IComparable { T item; int count; [ThreadStatic] static int spare; }` to Host, and a
// class with a clone of Library.Describe.
class HostEditor {
public:
    explicit HostEditor(const Assembly& host)
        : host_(host),
          universe_(host.universe()),
          arena_(universe_.arena()),
          int_(universe_.primitive(ElementType::I4)),
          string_(universe_.primitive(ElementType::String)) {
        add_twin();
        add_clone();
    }

    AssemblyEdits edits;

private:
    TypeDef& add_type(std::string_view name, uint32_t flags, Category category, uint16_t generic_count) {
        TypeDef& def = *arena_.make<TypeDef>(&host_);
        def.name = name;
        def.flags = flags | type_flag::sealed;
        def.category = category;
        def.generic_count = generic_count;
        complete_type_def(def, universe_);
        def.self->cached_base.offer(universe_.system_type(category == Category::Struct ? "ValueType" : "Object"));
        edits.types.push_back({&def});
        return def;
    }

    const FieldDef& add_field(std::string_view name, const Type* type, uint16_t flags = 0) {
        const TypeDef* owner = edits.types.back().def;
        flags |= static_cast<uint16_t>(Access::Assembly);
        FieldDef& def = *arena_.make<FieldDef>(owner, Token(), flags, false, name);
        def.cached_self.offer(arena_.make<Field>(&def, owner->self, type));
        return *edits.types.back().fields.emplace_back(&def);
    }

    void add_twin() {
        TypeDef& twin = add_type("Twin`1", static_cast<uint32_t>(Visibility::NestedPrivate), Category::Struct, 1);
        twin.enclosing = &type_named(host_, "Host");
        const GenericParameter parameter{"V", 0, arena_.copy(std::array{universe_.system_type("IComparable")})};
        twin.cached_generics.offer(arena_.make<std::span<const GenericParameter>>(arena_.copy(std::array{parameter})));
        const Type* of_string = instantiate(twin, std::array{string_});
        const Field* item = instantiate(add_field("item", twin.self->arguments[0]), of_string);
        const Field* count = instantiate(add_field("count", int_), of_string);
        const Field* spare = instantiate(add_field("spare", int_, field_flag::is_static), of_string);
        edits.types.back().thread_static_fields = {spare->def};

        CodeAppender code(method_named(host_, "Host", "UsesTwin").self);
        const VariableId local = add_variable(code.body, of_string);
        code.variable(Op::StoreVariable, local, {code.add({.op = Op::Default, .type = of_string})});
        const Value pointer = code.compute(Opcode::ConvU, {code.variable(Op::VariableAddress, local)});
        static constexpr uint8_t text[] = {'n', 0, '=', 0};
        code.field(Op::StoreField, item,
                   {pointer, code.add({.op = Op::String, .extra = 2, .type = string_, .text = text})});
        code.field(Op::StoreStatic, spare, {code.variable(Op::LoadVariable, VariableId{0})});
        const Value zero = code.field(Op::LoadField, count, {code.add({.op = Op::Default, .type = of_string})});
        code.field(Op::StoreField, count,
                   {pointer, code.compute(Opcode::Add, {zero, code.field(Op::LoadStatic, spare)})});
        const Value joined =
            code.call(&method_named(host_, "Host", "Join").self,
                      {code.field(Op::LoadField, item, {pointer}), code.field(Op::LoadField, count, {pointer})});
        code.end({.op = Op::Return}, {joined});
        edits.bodies.push_back(code.body);
    }

    void add_clone() {
        const MethodDef& original = method_named(*universe_.load("Library"), "Library", "Describe");
        const TypeDef& owner = add_type("Clones", type_flag::abstract, Category::Class, 0);
        MethodDef& clone = *arena_.make<MethodDef>(&owner);
        clone.name = "Describe";
        clone.flags = original.flags;
        clone.self.def = &clone;
        clone.self.owner = owner.self;
        clone.self.cached_signature.offer(&signature_of(original.self));
        edits.types.back().methods.push_back(&clone);
        edits.bodies.emplace_back(import_body(original.self)).method = &clone.self;

        CodeAppender code(method_named(host_, "Host", "UsesClone").self);
        code.end({.op = Op::Return}, {code.call(&clone.self, {code.variable(Op::LoadVariable, VariableId{0})})});
        edits.bodies.push_back(code.body);
    }

    const Assembly& host_;
    Universe& universe_;
    Arena& arena_;
    const Type *int_, *string_;
};

TEST(AddedTypes, RunOnEachHostWithReferencesThatTheTargetHas) {
    for (const Target target : {Target::Net, Target::Mono}) {
        const std::string library = compile("emit/Library.cs", {.target = target});
        const std::string host = copy_with_folder(compile("emit/Host.cs", {.target = target, .references = {library}}));
        const Workspace workspace({.paths = {host, library}});
        const Assembly& assembly = *workspace.assemblies().front();
        const std::string written = write_edited(assembly, HostEditor(assembly).edits, folder_of(host));

        const auto probed = probe(target == Target::Net ? Host::FirstTier : Host::Mono, written);
        EXPECT_TRUE(contains(probed.at("Host::UsesTwin").results, "7: n=7; 0: n=0"));
        EXPECT_TRUE(contains(probed.at("Host::UsesClone").results, "7: cloned 3 7; 0: threw System.FormatException"));
        EXPECT_EQ(probed.at("Host::Reflects").results,
                  "7: T!:IDisposable T U!:IComparable V:IComparable CompilerGeneratedAttribute ThreadStaticAttribute");
        if (target == Target::Net) {
            EXPECT_EQ(probed.at("Host::Trace").results,
                      fmt::format("7: Library.cs:{}", line_of("emit/Library.cs", "thrown in the library")));
        }

        const Metadata& metadata = load(written).metadata();
        for (const uint32_t row : metadata.rows(Table::AssemblyRef)) {
            EXPECT_FALSE(metadata.string(metadata.row<AssemblyRefRow>(row).name).starts_with("System.Private"));
        }
    }
}

}  // namespace
}  // namespace unheap::test
