#include "vm/bytecode/text.h"

#include "vm/layout/zend.h"

extern "C" {
#include <ext/standard/html.h>
}

namespace tj::vm {

std::string printable(std::string_view text) {
  std::string result;
  for (size_t end = 0; end < text.size();) {
    const size_t begin = end;
    zend_result status = SUCCESS;
    const unsigned character =
        php_next_utf8_char(reinterpret_cast<const unsigned char*>(text.data()), text.size(), &end, &status);
    const bool is_control = character < ' ' || (character >= 0x7f && character < 0xa0);
    result += status == SUCCESS && !is_control ? text.substr(begin, end - begin) : "?";
  }
  return result;
}

}  // namespace tj::vm
