// One managed file: its bytes, its PE headers and its metadata.
#pragma once

#include <memory>
#include <string>

#include "metadata/metadata.h"
#include "metadata/pe_image.h"
#include "support/mapped_file.h"

namespace unheap {

class Module {
public:
    // Fails with the file's name and the cause for a native, foreign or damaged file.
    explicit Module(std::unique_ptr<MappedFile> file);

    const MappedFile& file() const { return *file_; }
    const std::string& path() const { return file_->path(); }
    const PeImage& image() const { return image_; }
    const CliHeader& cli() const { return cli_; }
    const Metadata& metadata() const { return metadata_; }

    // The assembly's simple name; for a bare module, the module's name.
    std::string_view name() const { return name_; }
    Guid mvid() const;
    bool is_ready_to_run() const;
    // Holds native code that is not a precompiled copy of its IL, as C++/CLI's output does.
    bool is_mixed_mode() const;

private:
    std::unique_ptr<MappedFile> file_;
    PeImage image_;
    CliHeader cli_;
    Metadata metadata_;
    std::string_view name_;
};

}  // namespace unheap
