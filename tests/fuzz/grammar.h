// Random C# from a grammar. tests/fixtures/fuzz/README.md describes the notation.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace unheap::test {

using Themes = std::set<std::string>;

struct GrammarRule {
    std::string text;
    unsigned weight = 1;
    std::vector<std::string> themes;  // All must be among the case's.
    std::vector<std::string> needs;   // Markers such as "@Cell", each of which wants a name in scope.
    bool is_leaf = true;
};

// The rules of each symbol. The first is the simplest, and needs nothing.
using Grammar = std::map<std::string, std::vector<GrammarRule>, std::less<>>;

// Reads core.grammar, the file of each subject, and observers.grammar.
Grammar read_grammar(const std::string& folder);

// The text that one symbol became, and what may stand in its place.
struct Expansion {
    size_t start, end;
    std::string simplest;
};

struct Declaration {
    size_t position;
    std::string name;
};

// The members of one namespace.
struct RandomCase {
    std::string text;
    std::vector<Expansion> expansions;  // Each before those that it contains.
    std::vector<Declaration> declarations;
    int methods = 0;  // With a generated body; lambdas are not counted.
};

// The same numbers give the same case.
RandomCase random_case(const Grammar& grammar, uint32_t seed, uint32_t number, const Themes& of_runtime);

// The text with those expansions made as simple as can be. Empty where a name that is still used would be lost.
std::string simplified_text(const RandomCase& original, const std::vector<bool>& is_simplified);

}  // namespace unheap::test
