// What a call can run, what it may do, and where it may lead.
#include <algorithm>

#include "harness/harness.h"
#include "harness/load.h"
#include "ir/sound_body.h"
#include "semantics/effects.h"
#include "semantics/stack_readers.h"

namespace unheap::test {
namespace {

const Assembly& calls_fixture() { return load(compile("semantics/Calls.cs")); }

struct LastCall {
    explicit LastCall(std::string_view probe)
        : body(ir::import_sound_body(method_named(calls_fixture(), "Probes", probe).self)) {
        for (const ir::Value id : body.values()) {
            if (body[id].is_call()) call = id;
        }
    }

    CallShape shape() const { return shape_of_call(body, call); }
    Effects effects() const { return effects_of(body, call); }
    // The types that declare the methods that can run.
    Words possible_owners() const {
        Words owners;
        for (const Method* target : possible_targets(shape())) owners.emplace_back(target->def->owner->name);
        std::ranges::sort(owners);
        return owners;
    }

    ir::Body body;
    ir::Value call = ir::Value::None;
};

TEST(EffectsOfCalls, ComeFromTheCalleesCode) {
    EXPECT_TRUE(LastCall("Arithmetic").effects().none());
    EXPECT_TRUE(LastCall("KnownFramework").effects().none());
    EXPECT_EQ(LastCall("Division").effects(), Effect::Throws);
    EXPECT_EQ(LastCall("Store").effects(), Effect::WritesMemory);
    EXPECT_EQ(LastCall("Box").effects(), Effect::Allocates);
    EXPECT_EQ(LastCall("Getter").effects(), Effect::Throws | Effect::ReadsMemory);
    EXPECT_EQ(LastCall("Mutator").effects(), Effect::Throws | Effect::ReadsMemory | Effect::WritesMemory);
}

TEST(EffectsOfCalls, TakeAFieldForFixedOnlyInsideAReadonlyFieldOfAClass) {
    EXPECT_EQ(LastCall("InReadonlyStruct").effects(), Effect::Throws | Effect::ReadsReadonly);
    EXPECT_EQ(LastCall("InMutableStruct").effects(), Effect::Throws | Effect::ReadsMemory);
}

TEST(EffectsOfCalls, AreAllAssumedForWhatIsNotRecognised) {
    for (const char* probe : {"StaticConstructor", "Recursion", "Callback", "UnknownFramework", "Open", "Overridable"})
        EXPECT_EQ(LastCall(probe).effects(), Effects::all()) << probe;
}

TEST(CallTargets, AreKnownOnlyInAClosedHierarchy) {
    EXPECT_EQ(LastCall("Closed").possible_owners(), (Words{"First", "Second"}));
    EXPECT_EQ(LastCall("Alone").possible_owners(), Words{"Lone"});
    EXPECT_EQ(LastCall("Open").possible_owners(), Words{});
    EXPECT_EQ(LastCall("Overridable").possible_owners(), Words{});
    EXPECT_EQ(only_target(LastCall("Closed").shape()), nullptr);
    EXPECT_NE(only_target(LastCall("Alone").shape()), nullptr);
}

TEST(CallTargets, AreCertainOnlyByTheRulesOfTheLanguage) {
    EXPECT_NE(certain_target(LastCall("Sealed").shape()), nullptr);
    EXPECT_NE(certain_target(LastCall("Getter").shape()), nullptr);
    EXPECT_EQ(certain_target(LastCall("Alone").shape()), nullptr);
    EXPECT_EQ(certain_target(LastCall("Overridable").shape()), nullptr);
}

TEST(CallGraphs, FindEveryKindOfCycle) {
    const CallGraph graph(calls_fixture().universe());
    const auto recurses = [&](const char* name) {
        return graph.may_recurse(method_named(calls_fixture(), "Cycles", name));
    };
    for (const char* name : {"Direct", "Ping", "Pong", "Virtual", "ThroughDelegate", "ThroughFramework"})
        EXPECT_TRUE(recurses(name)) << name;
    EXPECT_TRUE(graph.may_recurse(method_named(calls_fixture(), "Walker", "Visit"))) << "a subclass elsewhere may";
    for (const char* name : {"Leaf", "Above"}) EXPECT_FALSE(recurses(name)) << name;
}

TEST(CallGraphs, ShowWhoseFramesAreRead) {
    const CallGraph graph(calls_fixture().universe());
    const StackReaders readers(graph);
    EXPECT_TRUE(readers.is_observed(method_named(calls_fixture(), "Readers", "Caller")));
    EXPECT_TRUE(readers.is_observed(method_named(calls_fixture(), "Readers", "Named")));
    EXPECT_FALSE(readers.is_observed(method_named(calls_fixture(), "Readers", "TooFar")));
}

}  // namespace
}  // namespace unheap::test
