// Calls of the framework whose cost is unknown in general, but is zero for what they are called on.
//
// A table's code calls whatever comparer it was given, and a Random whatever its subclass overrides. But where the
// object lies in a field whose every store is in sight, those are known, and with them the cost.
#pragma once

#include "analysis/cost/cost.h"
#include "rules/common/field_stores.h"
#include "rules/policy/contracts.h"

namespace unheap {

// A member of a dictionary or set that allocates nothing itself.
bool is_plain_lookup(const MethodDef& method);
// Whether `is_free_call` accepts any call of it.
bool may_be_free_call(const MethodDef& method);

bool is_free_call(const CostStep& step, const Contract& contract, CostModel& model, const FieldStores& stores);

}  // namespace unheap
