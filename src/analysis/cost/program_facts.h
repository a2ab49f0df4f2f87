// What holds in every run of a program: the values of statics that never change, and the classes that can stand behind
// a type that no other assembly sees.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "analysis/cost/facts.h"
#include "analysis/jit/compilation.h"

namespace unheap::cost {

class ProgramFacts {
public:
    ProgramFacts(FactTable& facts, const BodyCache& bodies) : facts_(facts), bodies_(bodies) {}

    const Fact* value_of_static(const Field& field);
    // In an object that was there before the call.
    const Fact* value_of_field(const Fact& owner, const Field& field);
    // What an instruction gives, as far as that shows without running anything.
    const Fact* evident_value(const ir::Body& body, ir::Value value);

    // Every method that a virtual call on an object of this static type can reach; empty where that is not known.
    const std::vector<const Method*>& possible_targets(const Type* receiver, const Method& method);

private:
    struct AssemblySurvey {
        boost::unordered_flat_set<const FieldDef*> written;  // Statics, outside their type's static constructor.
    };

    const AssemblySurvey& survey_of(const Assembly& assembly);

    bool never_changes(const FieldDef& field);
    void read_static_constructor(const Type* owner);
    const Fact* read_constructors(const Field& field);

    FactTable& facts_;
    const BodyCache& bodies_;
    boost::unordered_flat_map<const Assembly*, AssemblySurvey> surveys_;

    boost::unordered_flat_set<const Type*> initialized_;
    boost::unordered_flat_map<const Field*, const Fact*> initial_values_;
    boost::unordered_flat_map<std::pair<const Type*, const Method*>, std::vector<const Method*>> targets_;
};

}  // namespace unheap::cost
