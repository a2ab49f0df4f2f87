// Which sites of a hot method go on allocating once the program is warm.
#pragma once

#include "analysis/sites/site.h"
#include "semantics/objects/program_code.h"

namespace unheap {

// Whether most runs of the site allocate. `list.ToArray()` does; `list.Add(item)` soon stops, if the list is reused.
bool usually_allocates(ProgramCode& code, const BodyIndex& index, const Site& site);

// Whether the code leaves no doubt of a site that usually allocates. Only such sites are shown to the rules.
bool is_beyond_doubt(const BodyIndex& index, const Site& site);

}  // namespace unheap
