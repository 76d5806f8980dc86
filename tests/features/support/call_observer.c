// An extension that observes calls as a monitoring tool does, and prints what it sees.
//
// A function's name decides: "begin_", "end_" or "both_" in it asks for those handlers. Of the built-in functions,
// abs() gets the first, ord() the second and str_repeat() both. observe_from_now(name) adds both in mid-request.
#include <php.h>
#include <zend_observer.h>

static const char* name_of(const zend_execute_data* frame) { return ZSTR_VAL(frame->func->common.function_name); }

static void print_value(const zval* value) {
  if (value == NULL) {
    php_printf(" nothing");
  } else if (Z_TYPE_P(value) == IS_LONG) {
    php_printf(" " ZEND_LONG_FMT, Z_LVAL_P(value));
  } else {
    php_printf(" type %d", Z_TYPE_P(value));
  }
}

static void begin(zend_execute_data* frame) {
  php_printf("> %s", name_of(frame));
  if (ZEND_CALL_NUM_ARGS(frame) > 0) print_value(ZEND_CALL_ARG(frame, 1));
  const zend_execute_data* caller = frame->prev_execute_data;
  if (caller != NULL && caller->func != NULL && ZEND_USER_CODE(caller->func->type)) {
    php_printf(" from %s:%u", caller->func->common.function_name ? name_of(caller) : "", caller->opline->lineno);
  }
  php_printf("\n");
}

static void end(zend_execute_data* frame, zval* result) {
  php_printf("< %s", name_of(frame));
  print_value(result);
  php_printf("\n");
}

static zend_observer_fcall_handlers choose_handlers(zend_execute_data* frame) {
  if (frame->func->common.function_name == NULL) return (zend_observer_fcall_handlers){NULL, NULL};
  const char* name = name_of(frame);
  const bool both = strstr(name, "both_") || !strcmp(name, "str_repeat");
  return (zend_observer_fcall_handlers){both || strstr(name, "begin_") || !strcmp(name, "abs") ? begin : NULL,
                                        both || strstr(name, "end_") || !strcmp(name, "ord") ? end : NULL};
}

// The engine allows this only for a function that has been called in this request.
static ZEND_FUNCTION(observe_from_now) {
  zend_string* name;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &name) == FAILURE) return;
  zend_function* function = zend_hash_find_ptr(EG(function_table), name);
  zend_observer_add_begin_handler(function, begin);
  zend_observer_add_end_handler(function, end);
}

ZEND_BEGIN_ARG_INFO(takes_name, 0)
ZEND_ARG_INFO(0, name)
ZEND_END_ARG_INFO()

static const zend_function_entry functions[] = {ZEND_FE(observe_from_now, takes_name) ZEND_FE_END};

static zend_result start_module(int type, int module_number) {
  zend_observer_fcall_register(choose_handlers);
  return SUCCESS;
}

static zend_module_entry call_observer_module_entry = {
    STANDARD_MODULE_HEADER, "call_observer", functions, start_module, NULL, NULL, NULL, NULL, "1",
    STANDARD_MODULE_PROPERTIES,
};

ZEND_GET_MODULE(call_observer)
