// Lookups in a dictionary or a set that is known to have the default comparer.
//
// A collection's code calls whatever comparer it was given, so its cost is unknown. But where it lies in a field whose
// every store is in sight, the comparer is known, and with it the cost.
#pragma once

#include "analysis/cost/cost.h"
#include "rules/common/field_stores.h"

namespace unheap {

// A member of Dictionary or HashSet that allocates nothing itself.
bool is_plain_lookup(const MethodDef& method);

// Whether the step calls such a member, on a collection whose comparer allocates nothing either.
bool is_free_lookup(const CostStep& step, CostModel& model, const FieldStores& stores);

}  // namespace unheap
