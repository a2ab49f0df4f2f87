#include "emit/method_code.h"
#include "emit/rewriting.h"
#include "emit/strong_name.h"
#include "ir/import.h"
#include "metadata/pdb.h"
#include "support/parallel.h"

namespace unheap::test {
namespace {

std::string shapes(Target target = Target::Net) {
    return compile("emit/Shapes.cs", {.target = target, .flags = {"-resource:" + fixture_path("emit/Unusual.il")}});
}

void expect_same_behaviour(Host host, const std::string& original, const std::string& written) {
    const auto before = probe(host, original), after = probe(host, written);
    ASSERT_EQ(before.size(), after.size());
    ASSERT_FALSE(before.empty());
    for (const auto& [name, probed] : before) EXPECT_EQ(after.at(name).results, probed.results) << name;
}

std::string traced_line(std::string_view mark) { return " " + std::to_string(line_of("emit/Shapes.cs", mark)) + " "; }

TEST(RoundTrip, KeepsBehaviourOnEachHost) {
    for (const Host host : {Host::FirstTier, Host::Optimized, Host::Mono}) {
        const std::string original = shapes(host == Host::Mono ? Target::Mono : Target::Net);
        expect_same_behaviour(host, original, round_trip(original));
    }
}

TEST(RoundTrip, KeepsBehaviourOfHandWrittenIl) {
    const std::string original = assemble("emit/Unusual.il"), written = round_trip(original);
    expect_same_behaviour(Host::Optimized, original, written);
    expect_same_behaviour(Host::Mono, original, written);
    EXPECT_EQ(probe(Host::FirstTier, written).at("Unusual::MappedField").results, "7: 42");
}

// F# uses tail calls, and `ldtoken` of generic definitions.
TEST(RoundTrip, OfFSharpIsAcceptedByTheJit) {
    EXPECT_EQ(jit_refusals(Host::FirstTier, round_trip(sdk_folder() + "/FSharp/FSharp.Core.dll")), "");
}

TEST(RoundTrip, CopiesWhatIsUntouched) {
    expect_same_behaviour(Host::FirstTier, shapes(), write_edited(load(shapes()), {}));
}

TEST(RoundTrip, KeepsTheLinesOfStackTraces) {
    const std::string embedded = compile("emit/Shapes.cs", {.debug = true, .flags = {"-debug:embedded"}});
    const std::string written = round_trip(embedded);
    EXPECT_TRUE(load(written).pdb()->embedded());
    expect_same_behaviour(Host::FirstTier, embedded, written);
    for (const std::string& path : {written, round_trip(shapes())}) {
        const std::string trace = probe(Host::FirstTier, path, "AsyncTrace").at("Shapes::AsyncTrace").results;
        EXPECT_TRUE(contains(trace, traced_line("thrown last")));
        EXPECT_TRUE(contains(trace, traced_line("awaited failure")));
    }
}

TEST(Optimized, CodeKeepsTheLinesThatThrow) {
    const std::string output = scratch_folder();
    const Json report = unheap_json({"optimize", shapes(), "--output", output});
    EXPECT_GT(report["removed"].where("method", "Shapes::RemovedTrace").size(), 0);
    const auto probed = probe(Host::FirstTier, output + "/Shapes.dll", "RemovedTrace");
    EXPECT_TRUE(contains(probed.at("Shapes::RemovedTrace").results, "7: lines" + traced_line("thrown last")));
    EXPECT_TRUE(contains(probed.at("Shapes::RemovedTrace").results, "0: lines" + traced_line("of a removed object")));
}

TEST(RoundTrip, KeepsTheNamesOfLocals) {
    const Assembly& written = load(round_trip(shapes()));
    const MethodDef& method = method_named(written, "Shapes", "Unordered");
    std::map<std::string_view, ElementType> locals;
    uint32_t slot = 0;
    for (const LocalVariable& local : written.locals(il_body_of(method).locals)) {
        locals[written.pdb()->local_name(method.token, slot++, 0)] = local.type->primitive;
    }
    EXPECT_EQ(locals.at("x"), ElementType::R8);
    EXPECT_EQ(locals.at("text"), ElementType::String);
}

// A debugger that steps over an await stops at these offsets, which must still lie around the suspension.
TEST(RoundTrip, MovesAwaitPoints) {
    const Assembly& written = load(round_trip(shapes()));
    const Metadata& pdb = written.pdb()->metadata();
    size_t awaits = 0;
    for (const uint32_t number : pdb.rows(Table::CustomDebugInformation)) {
        const auto row = pdb.row<CustomDebugInformationRow>(number);
        if (pdb.guid(row.kind)[0] != 0xC5 || row.parent.table() != Table::MethodDef) continue;
        const Bytes code = il_body_of(written.method_def(row.parent.row())).code;
        for (ByteReader in(pdb.blob(row.value), 4); !in.at_end(); in.compressed(), ++awaits) {
            IlReader reader(code, in.read<uint32_t>());
            const auto resume = in.read<uint32_t>();
            Opcode last = Opcode::Nop;
            while (reader.offset() < resume) last = reader.next().opcode;
            EXPECT_EQ(reader.offset(), resume);
            EXPECT_TRUE(last == Opcode::Leave || last == Opcode::LeaveS);
        }
    }
    EXPECT_EQ(awaits, 2);
}

TEST(RoundTrip, IsAboutAsShortAsTheCompiler) {
    size_t before = 0, after = 0;
    for (const ir::Body& body : all_bodies(load(framework_folder() + "/System.Linq.dll")).bodies) {
        before += body.il_size;
        after += emit::lower(body).il.size();
    }
    EXPECT_LT(after, before * 102 / 100);
}

TEST(RoundTrip, IsDeterministicWithANewIdentity) {
    const std::string first = round_trip(shapes());
    limit_threads(1);
    const std::string second = round_trip(shapes());
    limit_threads(0);
    EXPECT_TRUE(read_file(first) == read_file(second));
    EXPECT_NE(load(first).module().mvid(), load(shapes()).module().mvid());
    EXPECT_NE(load(first).module().mvid(), load(write_edited(load(shapes()), {})).module().mvid());
}

TEST(RoundTrip, KeepsWin32Resources) {
    const auto version_information = [](const std::string& path) {
        const PeImage& image = load(path).module().image();
        const Bytes tree = image.at(image.directory(Directory::Resource));
        uint32_t link = 0;
        for (int level = 0; level < 3; ++level) link = tree.read<uint32_t>(link + 20) & 0x7FFFFFFF;
        return std::string(image.at(tree.read<DataDirectory>(link)).text());
    };
    EXPECT_GT(version_information(shapes()).size(), 100);
    EXPECT_TRUE(version_information(round_trip(shapes())) == version_information(shapes()));
}

TEST(RoundTrip, TurnsReadyToRunIntoPlainIl) {
    const Assembly& original = load(sdk_folder() + "/NuGet.Versioning.dll");
    ASSERT_TRUE(original.module().is_ready_to_run());
    EXPECT_TRUE(emit::write_assembly(original, {}).dropped_ready_to_run);
    const std::string written = round_trip(original.path());
    EXPECT_FALSE(load(written).module().is_ready_to_run());
    EXPECT_EQ(jit_refusals(Host::Optimized, written), "");
}

TEST(StrongName, IsRenewedWithItsKeyAndOtherwisePublicSigned) {
    const std::string key = scratch_folder() + "/Own.snk", stranger = scratch_folder() + "/Stranger.snk";
    for (const std::string& path : {key, stranger}) output_of({"sn", "-q", "-k", "1024", path});
    const std::string original = compile_text("Signed", "public static class Signed { public static int Six() => 6; }",
                                              {.flags = {"-keyfile:" + key}});
    const auto is_valid = [](const std::string& path) {
        return run_process({.arguments = {"sn", "-q", "-v", path}}).status == 0;
    };

    const emit::SigningKey own(key), other(stranger);
    EXPECT_TRUE(is_valid(round_trip(original, {&own})));
    EXPECT_FALSE(emit::write_assembly(load(original), {}, {&own}).public_signed);
    EXPECT_TRUE(emit::write_assembly(load(original), {}, {&other}).public_signed);

    const std::string unsigned_copy = round_trip(original);
    EXPECT_FALSE(is_valid(unsigned_copy));
    EXPECT_NE(load(unsigned_copy).module().cli().flags & CliHeader::strong_name_signed, 0);
    EXPECT_EQ(probe(Host::FirstTier, unsigned_copy).at("Signed::Six").results, "7: 6");
    EXPECT_THROW(emit::SigningKey{original}, Error);
}

}  // namespace
}  // namespace unheap::test
