#pragma once

#include <string_view>

namespace unheap {

// `*` matches any run of characters and `?` one; all else is literal, as .NET names are full of brackets.
bool glob_matches(std::string_view pattern, std::string_view text);

// Matches `Namespace.Outer+Inner::Name` as `--method` does: the pattern may leave out leading parts of the name, and
// may write `.` for `+` and `::`. So `Update`, `Player.Update` and `Game.*::Update` all match `Game.Player::Update`.
bool method_glob_matches(std::string_view pattern, std::string_view method);

}  // namespace unheap
