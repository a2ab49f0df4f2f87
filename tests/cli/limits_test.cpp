// Cycles, and input past the limits of docs/limits.md: every command answers or refuses, under a cap on memory and
// time.
#include <fmt/core.h>

#include <filesystem>

#include "harness/harness.h"

namespace unheap::test {
namespace {

// Sanitizers reserve terabytes of address space, so only the cap on time holds for them.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr const char* caps = R"(ulimit -t 120; exec "$0" "$@")";
#else
constexpr const char* caps = R"(ulimit -t 20 -d 500000; exec "$0" "$@")";
#endif

// Returns all that the commands printed.
std::string run_capped_commands(const std::string& path) {
    const std::vector<Words> commands{{"scan", "--all", "--paths"},
                                      {"layout", "--all"},
                                      {"il"},
                                      {"verify"},
                                      {"check"},
                                      {"explain", "--method", "User.*"},
                                      {"optimize", "--output", scratch_folder()}};
    std::string printed;
    for (const Words& command : commands) {
        Words words{"bash", "-c", caps, binary_path("unheap")};
        words.insert(words.end(), command.begin(), command.end());
        words.insert(words.end(), {"--threads", "2", path});
        const ProcessResult result = run_process({.arguments = words});
        SCOPED_TRACE(command.front() + ": " + result.errors);
        EXPECT_LE(result.status, 2);
        EXPECT_TRUE(result.status != 2 || contains(result.errors, path));
        EXPECT_FALSE(contains(result.errors, "out of memory") || contains(result.errors, "Sanitizer"));
        printed += result.errors + result.output;
    }
    return printed;
}

void expect_printed(const std::string& path, std::string_view text) {
    const std::string printed = run_capped_commands(path);
    EXPECT_TRUE(contains(printed, text)) << printed.substr(0, 2000);
}

std::string repeated(std::string_view text, int count) {
    std::string all;
    for (int number = 0; number < count; ++number) all += fmt::format(fmt::runtime(text), number, number + 1);
    return all;
}

// `Other` is a second name for the assembly itself, through which it can form the cycles that ilasm refuses.
std::string assembly_with(const std::string& declarations, const std::string& code) {
    std::string image = read_file(assemble_text("Cases", fmt::format(R"(
        .assembly extern mscorlib {{}}
        .assembly extern Other {{}}
        .assembly Cases {{}}
        {}
        .class public User {{ .method public static void Run() {{ .maxstack 30000 {} ret }} }})",
                                                                     declarations, code)));
    if (const size_t name = image.find("Other"); name != std::string::npos) image.replace(name, 5, "Cases");
    const std::string path = scratch_folder() + "/Cases.dll";
    write_file(path, image);
    return path;
}

std::string making(std::string_view type) {
    return fmt::format("newobj instance void {}::.ctor() isinst [mscorlib]System.IDisposable pop", type);
}

std::string boxing(std::string_view type) {
    return fmt::format(".locals init (valuetype {0} v) ldloc.0 box valuetype {0} pop", type);
}

const std::string constructor = "{ .method public specialname rtspecialname instance void .ctor() { ret } }\n";

TEST(Cycles, InInheritanceAreRefused) {
    expect_printed(assembly_with(".class A extends [Other]B " + constructor + ".class B extends A {}", making("A")),
                   "inherits from itself");
    expect_printed(
        assembly_with(".class A`1<T> extends class [Other]A`1<!0[]> " + constructor, making("class A`1<int32>")),
        "inherits from itself");
}

TEST(Cycles, InInterfacesAndConstraintsEnd) {
    const std::string declarations = R"(
        .class interface abstract I implements J {}
        .class interface abstract J implements I {}
        .class G`2<(!1) T, (!0) U> { .method static void M(!0) { ldarg.0 box !0 isinst I pop ret } }
        .class A implements I )";
    expect_printed(assembly_with(declarations + constructor, making("A")), "Verified 3 methods");
}

TEST(Cycles, InStructFieldsHaveNoSize) {
    const std::string declarations = R"(
        .class sealed A extends [mscorlib]System.ValueType { .field valuetype B b }
        .class sealed B extends [mscorlib]System.ValueType { .field valuetype A a })";
    expect_printed(assembly_with(declarations, boxing("A")), "a struct that contains itself");
    expect_printed(
        assembly_with(".class sealed A`1<T> extends [mscorlib]System.ValueType { .field valuetype A`1<!0[]> a }",
                      boxing("A`1<int32>")),
        "a struct that contains itself");
}

TEST(Cycles, InForwardersLeaveTheTypeMissing) {
    expect_printed(assembly_with(".class extern forwarder Lost { .assembly extern Other }", making("[Other]Lost")),
                   "the references that were found lack Lost");
}

TEST(Limits, OnNesting) {
    expect_printed(assembly_with("", "ldc.i4.1 newarr int32" + repeated("[]", 201) + " pop"),
                   "a signature is nested deeper than the limit of 200");
    expect_printed(assembly_with(".class N {" + repeated(".class nested public N {{", 201) + repeated("}}", 202), ""),
                   "deeper than the limit of 200");
    expect_printed(assembly_with(repeated(".class C{} extends C{} {{}}\n", 1000) + ".class C1000 {}", ""),
                   "more than the limit of 1000 classes");
    expect_printed(assembly_with("", repeated(".try {{\n", 1002) + "leave End\n" +
                                         repeated("}} finally {{ endfinally }}\n", 1002) + "End:"),
                   "exception regions nest deeper than the limit of 1000");
}

TEST(Limits, OnValuesAcrossBranches) {
    constexpr int count = 15'000;
    expect_printed(
        assembly_with("", repeated("ldnull\n", count) + repeated("br L{0} L{0}:\n", count) + repeated("pop\n", count)),
        "its branches carry more than the limit of 2000000 values");
}

TEST(Limits, OnStructsAndInterfacesThatMultiply) {
    const std::string structs = repeated(R"(.class sealed S{0}`1<T> extends [mscorlib]System.ValueType {{
        .field valuetype S{1}`1<!0[]> a
        .field valuetype S{1}`1<!0[,]> b }})",
                                         60);
    expect_printed(
        assembly_with(structs + ".class sealed S60`1<T> extends [mscorlib]System.ValueType {}", boxing("S0`1<int32>")),
        "expand to more than the limit of 10000 generic structs");
    const std::string interfaces = R"(
        .class interface abstract I`1<T> implements class I`1<!0[]>, class I`1<!0[,]> {}
        .class A implements class I`1<int32> )";
    expect_printed(assembly_with(interfaces + constructor, making("A")), "more than 2000 interfaces");
}

// This is valid, and C# can write it.
TEST(Limits, AMethodThatDoublesItsTypeArgumentIsStillExplained) {
    const std::string declarations = R"(.class Pair`2<T, U> {}
        .class Growth { .method public static void Grow<T>() {
            call void Growth::Grow<class Pair`2<!!0, !!0>>()
            call void Growth::Grow<!!0[]>()
            ret } })";
    expect_printed(assembly_with(declarations, "call void Growth::Grow<int32>()"), "recurses too deeply to follow");
}

TEST(Limits, OnTheSizeOfAFile) {
    const std::string path = assembly_with("", "");
    std::filesystem::resize_file(path, (size_t{2} << 30) + 1);
    expect_printed(path, "is larger than the limit of 2 GiB");
}

std::string package_with(const std::string& entry) {
    const std::string path = scratch_folder() + "/Cases.nupkg";
    output_of({"python3", "-c", R"(import sys, zipfile
with zipfile.ZipFile(sys.argv[1], 'w') as package:
    package.writestr(zipfile.ZipInfo(sys.argv[2]), open(sys.argv[3], 'rb').read()))",
               path, entry, assembly_with("", "")});
    return path;
}

TEST(Limits, OnTheUnpackedSize) {
    const std::string path = package_with("lib/Cases.dll"), intact = read_file(path);
    const size_t listed_size = intact.find("PK\1\2") + 24;
    write_file(path, std::string(intact).replace(listed_size, 4, "\xF0\xFF\xFF\x7F"));
    expect_printed(path, "more than the limit of 1 GiB");
    write_file(path, std::string(intact).replace(listed_size, 4, "\xF0\xFF\xFF\x3F"));
    expect_printed(path, "claims an impossible size");
}

TEST(Limits, NoEntryOfAPackageIsWrittenOutsideIt) {
    const std::string folder = scratch_folder();
    for (const std::string& entry : Words{"../Cases.dll", "lib/../../../Cases.dll", folder + "/Cases.dll"}) {
        const ProcessResult result = run_unheap({"optimize", package_with(entry), "--output", folder + "/out"});
        EXPECT_EQ(result.status, 2);
        EXPECT_TRUE(contains(result.errors, "would lie outside the package")) << result.errors;
        EXPECT_TRUE(std::filesystem::is_empty(folder)) << entry;
    }
}

}  // namespace
}  // namespace unheap::test
