#include "emit/strong_name.h"

#include <openssl/evp.h>
#include <openssl/pem.h>

#include <algorithm>

#include "support/mapped_file.h"

namespace unheap::emit {
namespace {

// A CryptoAPI key blob starts with its kind, algorithm and magic number; then come the length in bits, the exponent and
// the modulus. An assembly puts its signature algorithm, its hash algorithm and a length in front.
constexpr size_t key_blob_header = 12, assembly_key_header = 12;

using DigestContext = std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>;

const EVP_MD* hash_named_by(ByteSpan public_key) {
    switch (Bytes(public_key, "").read<uint32_t>(4)) {
        case 0x800C: return EVP_sha256();
        case 0x800D: return EVP_sha384();
        case 0x800E: return EVP_sha512();
        default: return EVP_sha1();
    }
}

}  // namespace

std::vector<uint8_t> digest(const char* algorithm, std::initializer_list<ByteSpan> parts) {
    const DigestContext context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    const EVP_MD* hash = EVP_get_digestbyname(algorithm);
    if (hash == nullptr || EVP_DigestInit_ex(context.get(), hash, nullptr) != 1) fail("{} is not available", algorithm);
    for (const ByteSpan part : parts) EVP_DigestUpdate(context.get(), part.data(), part.size());
    std::vector<uint8_t> result(static_cast<size_t>(EVP_MD_get_size(hash)));
    EVP_DigestFinal_ex(context.get(), result.data(), nullptr);
    return result;
}

std::vector<uint8_t> public_key_token(ByteSpan public_key) {
    if (public_key.empty()) return {};
    const std::vector<uint8_t> hash = digest("SHA1", {public_key});
    return {hash.rbegin(), hash.rbegin() + 8};
}

SigningKey::SigningKey(const std::string& path) : path_(path) {
    const auto file = MappedFile::open(path);
    const Bytes blob = file->bytes();
    const uint8_t* next = blob.data();
    if (!blob.empty()) key_.reset(b2i_PrivateKey(&next, static_cast<long>(blob.size())), EVP_PKEY_free);
    if (key_ == nullptr) fail("{}: not a strong-name key pair, as `sn -k` writes", path);
    const ByteSpan part = blob.slice(key_blob_header, 8 + blob.read<uint32_t>(key_blob_header) / 8).span();
    public_part_.assign(part.begin(), part.end());
}

bool SigningKey::matches(ByteSpan public_key) const {
    constexpr size_t start = assembly_key_header + key_blob_header;
    return public_key.size() > start && std::ranges::equal(public_key.subspan(start), public_part_);
}

std::vector<uint8_t> SigningKey::sign(ByteSpan public_key, std::initializer_list<ByteSpan> parts) const {
    const DigestContext context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    auto size = static_cast<size_t>(EVP_PKEY_get_size(key_.get()));
    std::vector<uint8_t> signature(size);
    bool done = EVP_DigestSignInit(context.get(), nullptr, hash_named_by(public_key), nullptr, key_.get()) == 1;
    for (const ByteSpan part : parts) done = done && EVP_DigestSignUpdate(context.get(), part.data(), part.size()) == 1;
    if (!done || EVP_DigestSignFinal(context.get(), signature.data(), &size) != 1) fail("{}: cannot sign", path_);
    std::ranges::reverse(signature);
    return signature;
}

}  // namespace unheap::emit
