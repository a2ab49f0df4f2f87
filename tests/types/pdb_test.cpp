// Finding and reading PDBs.
#include "metadata/pdb.h"

#include <algorithm>
#include <filesystem>

#include "harness/load.h"
#include "input_fixtures.h"

namespace unheap::test {
namespace {

struct ShipLine {
    std::string line, notes;
};

ShipLine line_of_ship(const std::string& game) {
    const ProcessResult result = run_unheap({"scan", game, "--format", "json"});
    EXPECT_EQ(result.status, 0) << result.errors;
    const Json ship = parse_json(result.output)["sites"].only("type", "Game.Ship");
    EXPECT_EQ(ship["bytes"].integer(), ship_bytes);
    return {ship["line"].text(), result.errors};
}

std::string true_ship_line() { return std::to_string(line_of("inputs/Game.cs", "the ship")); }

std::string game_with_embedded_pdb() {
    return compile("inputs/Game.cs", {.references = {engine_assembly()}, .flags = {"-debug:embedded"}});
}

void expect_only_lines_lost(const std::string& pdb, std::string_view cause) {
    const std::string game = copy_with_folder(game_assembly());
    write_file(folder_of(game) + "/Game.pdb", pdb);
    const ShipLine answer = line_of_ship(game);
    EXPECT_EQ(answer.line, "null");
    EXPECT_TRUE(contains(answer.notes, cause));
    EXPECT_TRUE(contains(answer.notes, "no line numbers"));
}

TEST(Pdb, IsFoundBesideTheFileEmbeddedOrUnderItsFirstName) {
    EXPECT_EQ(line_of_ship(game_assembly()).line, true_ship_line());
    EXPECT_EQ(line_of_ship(game_with_embedded_pdb()).line, true_ship_line());
    const std::string game = copy_with_folder(game_assembly());
    EXPECT_EQ(line_of_ship(copy_to(game, folder_of(game) + "/Renamed.dll")).line, true_ship_line());
    std::filesystem::remove(folder_of(game) + "/Game.pdb");
    EXPECT_EQ(line_of_ship(game).line, "null");
}

TEST(Pdb, AStaleWindowsOrDamagedOneCostsOnlyTheLines) {
    const std::string intact = read_file(folder_of(game_assembly()) + "/Game.pdb");
    expect_only_lines_lost(read_file(folder_of(game_assembly(Target::Net, true)) + "/Game.pdb"), "Game.pdb is stale");
    expect_only_lines_lost("Microsoft C/C++ MSF 7.00\r\n", "Game.pdb is a Windows PDB");
    expect_only_lines_lost(intact.substr(0, 150), "Game.pdb is damaged");
    expect_only_lines_lost("", "Game.pdb is damaged");
}

TEST(Pdb, DamageToOneMethodCostsOnlyItsLines) {
    const Assembly& game = load(game_assembly());
    const Metadata& metadata = game.pdb()->metadata();
    const auto row = metadata.row<MethodDebugInformationRow>(method_named(game, "Spawner", "Spawn").token.row());
    const Bytes points = metadata.blob(row.sequence_points);
    std::string pdb(game.pdb()->file().bytes().text());
    pdb.replace(static_cast<size_t>(points.data() - game.pdb()->file().bytes().data()), points.size(), points.size(),
                '\xFF');
    expect_only_lines_lost(pdb, "some methods");
}

TEST(Pdb, ADamagedEmbeddedOneCostsOnlyTheLines) {
    const std::string game = copy_with_folder(game_with_embedded_pdb());
    const std::string intact = read_file(game);
    for (const size_t place : {4U, 40U}) {
        write_file(game, std::string(intact).replace(intact.find("MPDB") + place, 4, "\xFF\xFF\xFF\x3F"));
        const ShipLine answer = line_of_ship(game);
        EXPECT_EQ(answer.line, "null");
        EXPECT_TRUE(contains(answer.notes, "Game.dll is damaged"));
    }
}

TEST(Pdb, GivesColumnsHiddenPointsAndTheNamesOfLocalsInScope) {
    const Assembly& game = load(game_assembly(Target::Net, true));
    const Token spawn = method_named(game, "Spawner", "Spawn").token;
    const std::vector<SequencePoint> points = game.pdb()->sequence_points(spawn);
    const SequencePoint& ship = points.at(1);
    EXPECT_EQ(game.pdb()->document_path(ship.document), fixture_path("inputs/Game.cs"));
    EXPECT_EQ(std::to_string(ship.line), true_ship_line());
    EXPECT_EQ(ship.column, 13U);
    EXPECT_EQ(ship.end_column - ship.column, std::string_view("var ship = new Ship();").size());
    EXPECT_TRUE(std::ranges::any_of(points, &SequencePoint::hidden));
    EXPECT_EQ(game.pdb()->local_name(spawn, 0, ship.offset), "ship");
    EXPECT_EQ(game.pdb()->local_name(spawn, 1, ship.offset), "");
    EXPECT_EQ(game.pdb()->local_name(spawn, 1, points.at(2).offset), "turn");
}

}  // namespace
}  // namespace unheap::test
