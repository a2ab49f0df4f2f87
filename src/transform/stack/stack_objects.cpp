#include "transform/stack/stack_objects.h"
namespace unheap::transform {
bool may_have_stack_objects(Workshop&, const ir::Body&) { return false; }
void move_objects_to_stack(Rewrite&) {}
}
