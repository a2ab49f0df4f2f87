#include "support/glob.h"

#include <gtest/gtest.h>

namespace unheap::test {
namespace {

TEST(Glob, MatchesStarsAndQuestionMarks) {
    EXPECT_TRUE(glob_matches("*", ""));
    EXPECT_TRUE(glob_matches("a*b*c", "abcbc"));
    EXPECT_TRUE(glob_matches("caf?", "café"));
    EXPECT_TRUE(glob_matches("int[]", "int[]"));
    EXPECT_FALSE(glob_matches("a*b", "abc"));
    EXPECT_FALSE(glob_matches("?", ""));
    EXPECT_FALSE(glob_matches("a.b", "a+b"));
}

TEST(Glob, ManyStarsDoNotBacktrackExponentially) {
    std::string pattern;
    for (int i = 0; i < 100; ++i) pattern += "a*";
    EXPECT_FALSE(glob_matches(pattern + 'b', std::string(5000, 'a')));
}

TEST(Glob, MethodPatternsMayLeaveOutWholeLeadingParts) {
    constexpr std::string_view method = "Game.World+Player::Update";
    for (const char* pattern :
         {"Update", "Player.Update", "World.Player::Up*", "Game.World+Player::Update", "Game.*"}) {
        EXPECT_TRUE(method_glob_matches(pattern, method)) << pattern;
    }
    for (const char* pattern : {"date", "layer.Update", "Player", "Game.Update"}) {
        EXPECT_FALSE(method_glob_matches(pattern, method)) << pattern;
    }
    EXPECT_TRUE(method_glob_matches("Player::.ctor", "Game.Player::.ctor"));
}

}  // namespace
}  // namespace unheap::test
