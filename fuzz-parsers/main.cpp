// libFuzzer's entry points. UNHEAP_FUZZ_TARGET chooses the target, so that the layers are linked only once.
#include <algorithm>
#include <cstdlib>
#include <random>

#include "fuzz-parsers/targets.h"
#include "metadata/pdb.h"
#include "support/folders.h"
#include "support/output.h"
#include "support/parallel.h"
#include "support/temporary_folder.h"
#include "types/inputs/installed_frameworks.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace unheap::fuzz {
namespace {

// The part of a file that a target's mutations change. Binary files are full of offsets, so they keep their length.
enum class Aim : uint8_t { Text, WholeFile, Metadata, Code, MetadataOrCode };

struct Target {
    std::string_view name;
    void (*run)(Input);
    Aim aim;
};

constexpr Target targets[] = {
    {"image", read_image, Aim::WholeFile},           {"pdb", read_pdb, Aim::WholeFile},
    {"signatures", read_signatures, Aim::Metadata},  {"code", verify_code, Aim::Code},
    {"analyses", run_analyses, Aim::MetadataOrCode}, {"profile", read_saved_profile, Aim::Text},
    {"baseline", read_saved_baseline, Aim::Text},
};

const Target* chosen = nullptr;

// Compilers put the method bodies just before the metadata.
Input aimed_part(Input file, Aim aim, std::minstd_rand& random) {
    if (aim == Aim::MetadataOrCode) aim = random() % 2 == 0 ? Aim::Metadata : Aim::Code;
    Input part = file;
    if (aim == Aim::WholeFile) return part;
    allow_refusal([&] {
        const PeImage image(Bytes(file, "input"));
        const std::optional<CliHeader> header = image.cli_header();
        if (!header) return;
        const Metadata metadata(image.at(header->metadata));
        const uint8_t* code = image.at(image.directory(Directory::Cli).rva).data() + sizeof(CliHeader);
        if (aim == Aim::Code && code < metadata.root().data()) part = {code, metadata.root().data()};
        if (aim == Aim::Metadata) part = metadata.stream(random() % 2 == 0 ? "#~" : "#Blob").span();
    });
    return part.empty() ? file : part;
}

size_t mutate_in_place(std::span<uint8_t> file, Aim aim, unsigned seed) {
    constexpr size_t longest_window = 16;
    std::minstd_rand random(seed);
    const Input part = aimed_part(file, aim, random);
    const size_t start = random() % part.size();
    const size_t length = std::min(1 + random() % longest_window, part.size() - start);
    LLVMFuzzerMutate(file.data() + (part.data() - file.data()) + start, length, length);
    return file.size();
}

LocatedModule locate_in_framework(std::string_view name) {
    static const std::string folder(folder_of(installed_core_library(Runtime::Net10)));
    const std::string path = join_path(folder, std::string(file_name_of(name)) + ".dll");
    if (!is_file(path)) return {};
    return {std::make_unique<Module>(MappedFile::open(path)), true};
}

}  // namespace

std::unique_ptr<MappedFile> file_of(Input input) { return MappedFile::adopt("input", {input.begin(), input.end()}); }

const std::string& path_of(Input input) {
    static const TemporaryFolder folder;
    static const std::string path = join_path(folder.path(), "input");
    write_file(path, input);
    return path;
}

std::unique_ptr<Universe> universe_of(Input input) {
    std::vector<LocatedModule> inputs;
    inputs.push_back({std::make_unique<Module>(file_of(input))});
    auto universe = std::make_unique<Universe>(Runtime::Net10, std::move(inputs), locate_in_framework);
    Assembly& assembly = *universe->inputs().front();
    assembly.set_pdb(find_pdb(assembly.module()).pdb);
    return universe;
}

}  // namespace unheap::fuzz

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*words*/) {
    using namespace unheap::fuzz;
    const char* name = std::getenv("UNHEAP_FUZZ_TARGET");  // NOLINT(concurrency-mt-unsafe)
    chosen = std::ranges::find(targets, name != nullptr ? name : "", &Target::name);
    if (chosen == std::end(targets)) unheap::fail("UNHEAP_FUZZ_TARGET must name a target of fuzz-parsers/main.cpp");
    unheap::limit_threads(1);
    return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
    using namespace unheap::fuzz;
    if (chosen->aim == Aim::Text || size == 0) return LLVMFuzzerMutate(data, size, max_size);
    return mutate_in_place({data, size}, chosen->aim, seed);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace unheap::fuzz;
    allow_refusal([&] { chosen->run({data, size}); });
    return 0;
}
// NOLINTEND(readability-identifier-naming)
