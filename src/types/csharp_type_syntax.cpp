#include "types/csharp_type_syntax.h"

#include <charconv>

#include "support/error.h"

namespace unheap {
namespace {

// These bound the depth of the tree, and so of all recursion over it.
constexpr size_t max_type_text = 2000;
constexpr unsigned max_syntax_depth = 64;
constexpr uint32_t max_array_rank = 32;

class TypeSyntaxParser {
public:
    explicit TypeSyntaxParser(std::string_view text) : text_(text) {}

    TypeSyntax parse() {
        if (text_.size() > max_type_text) fail("--type: a type may have at most {} characters", max_type_text);
        TypeSyntax result = type(0);
        if (peek() != '\0') expected("the end");
        return result;
    }

private:
    using Form = TypeSyntax::Form;

    TypeSyntax type(unsigned depth) {
        limit(depth);
        TypeSyntax result = accept('(') ? tuple(depth) : name(depth);
        while (true) {
            limit(++depth);
            if (accept('?')) {
                result = wrap(Form::Nullable, std::move(result));
            } else if (accept('*')) {
                result = wrap(Form::Pointer, std::move(result));
            } else if (peek() == '[') {
                result = arrays(std::move(result), depth);
            } else {
                return result;
            }
        }
    }

    TypeSyntax tuple(unsigned depth) {
        TypeSyntax result{Form::Tuple};
        do {
            result.parts.push_back(type(depth + 1));
            if (is_name_character(peek())) identifier();
        } while (accept(','));
        if (result.parts.size() < 2) expected("','");
        require(')');
        return result;
    }

    TypeSyntax name(unsigned depth) {
        TypeSyntax result;
        if (peek() == 'g' && text_.substr(position_).starts_with("global::")) position_ += 8;
        do {
            TypeSyntax::Segment segment{identifier()};
            if (accept('`')) {
                segment.arity = std::min<uint64_t>(number(), UINT16_MAX);
                if (peek() != '<') result.parts.resize(result.parts.size() + segment.arity, {Form::Omitted});
            }
            if (accept('<')) segment.arity = arguments(result.parts, depth);
            result.segments.push_back(std::move(segment));
        } while (accept('.') || accept('+') || accept('/'));
        if (result.segments.size() == 1 && result.segments.front().name == "string" && accept('(')) {
            result.lengths = {number()};
            require(')');
        }
        return result;
    }

    size_t arguments(std::vector<TypeSyntax>& parts, unsigned depth) {
        const size_t before = parts.size();
        do {
            parts.push_back(peek() == ',' || peek() == '>' ? TypeSyntax{Form::Omitted} : type(depth + 1));
        } while (accept(','));
        require('>');
        return parts.size() - before;
    }

    // The first brackets are those of the outermost array.
    TypeSyntax arrays(TypeSyntax element, unsigned& depth) {
        std::vector<TypeSyntax> levels;
        while (accept('[')) {
            limit(++depth);
            TypeSyntax& level = levels.emplace_back(TypeSyntax{Form::Array});
            const bool has_lengths = peek() != ',' && peek() != ']';
            do {
                if (++level.rank > max_array_rank) expected("']'");
                if (has_lengths) level.lengths.push_back(number());
            } while (accept(','));
            require(']');
        }
        for (; !levels.empty(); levels.pop_back()) {
            levels.back().parts.push_back(std::move(element));
            element = std::move(levels.back());
        }
        return element;
    }

    static TypeSyntax wrap(Form form, TypeSyntax element) {
        TypeSyntax result{form};
        result.parts.push_back(std::move(element));
        return result;
    }

    static bool is_name_character(char letter) {
        return std::string_view("<>()[],.?*+/`: \t").find(letter) == std::string_view::npos && letter != '\0';
    }

    std::string identifier() {
        accept('@');
        if (!is_name_character(peek())) expected("a name");
        const size_t start = position_;
        while (position_ < text_.size() && is_name_character(text_[position_])) ++position_;
        return std::string(text_.substr(start, position_ - start));
    }

    uint64_t number() {
        peek();
        std::string digits;
        for (; position_ < text_.size() &&
               ((text_[position_] >= '0' && text_[position_] <= '9') || text_[position_] == '_');
             ++position_) {
            if (text_[position_] != '_') digits += text_[position_];
        }
        int32_t value = 0;
        if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc()) {
            expected("a number up to 2147483647");
        }
        return static_cast<uint64_t>(value);
    }

    char peek() {
        position_ = std::min(text_.find_first_not_of(" \t", position_), text_.size());
        return position_ < text_.size() ? text_[position_] : '\0';
    }

    bool accept(char mark) {
        if (peek() != mark) return false;
        ++position_;
        return true;
    }

    void require(char mark) {
        if (!accept(mark)) expected(std::string{'\'', mark, '\''});
    }

    void limit(unsigned depth) const {
        if (depth > max_syntax_depth) fail("--type {}: is nested more than {} deep", text_, max_syntax_depth);
    }

    [[noreturn]] void expected(std::string_view what) const {
        fail("--type {}: expected {} at column {}", text_, what, position_ + 1);
    }

    std::string_view text_;
    size_t position_ = 0;
};

}  // namespace

TypeSyntax parse_csharp_type(std::string_view text) { return TypeSyntaxParser(text).parse(); }

}  // namespace unheap
