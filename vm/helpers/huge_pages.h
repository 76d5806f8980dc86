// Has the engine's heap grow by huge pages, which spares a young process most of its page faults.
#pragma once

namespace tj::vm {

// The heap must be given back before the module is unloaded. Memory from either source may be freed by the other.
void set_huge_pages(bool is_wanted);

}  // namespace tj::vm
