// Built-ins on text, for text that is valid UTF-8. Versions differ only in what they make of other bytes.
#pragma once

#include "vm/layout/handles.h"

namespace tj::vm {

// For stand_ins.cpp. Each gives false, having done nothing, for a call that it does not cover.
bool escape_html(Frame* call, Zval* result);
bool count_characters(Frame* call, Zval* result);
bool slice_characters(Frame* call, Zval* result);
// These two cover only ASCII.
bool lower_ascii(Frame* call, Zval* result);
bool raise_ascii(Frame* call, Zval* result);

}  // namespace tj::vm
