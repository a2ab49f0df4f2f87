#include "metadata/module.h"

#include "support/error.h"

namespace unheap {
namespace {

CliHeader require_cli_header(const PeImage& image) {
    const auto header = image.cli_header();
    if (!header) fail("{}: is a native library or program, not a .NET assembly", image.file().file());
    return *header;
}

}  // namespace

Module::Module(std::unique_ptr<MappedFile> file)
    : file_(std::move(file)),
      image_(file_->bytes()),
      cli_(require_cli_header(image_)),
      metadata_(image_.at(cli_.metadata)) {
    const StringIndex module_name = metadata_.row<ModuleRow>(1).name;
    const bool is_assembly = metadata_.row_count(Table::Assembly) != 0;
    name_ = metadata_.string(is_assembly ? metadata_.row<AssemblyRow>(1).name : module_name);
}

Guid Module::mvid() const { return metadata_.guid(metadata_.row<ModuleRow>(1).mvid); }

bool Module::is_ready_to_run() const {
    constexpr uint32_t signature = 0x00525452;
    return cli_.native_header.size >= 4 && image_.at(cli_.native_header.rva).read<uint32_t>(0) == signature;
}

bool Module::is_mixed_mode() const { return (cli_.flags & CliHeader::il_only) == 0 && !is_ready_to_run(); }

}  // namespace unheap
