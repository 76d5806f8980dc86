// An extension that hooks the engine in the way that a macro names, and changes nothing that a script does.
#include <php.h>
#include <zend_observer.h>

#if defined(EXECUTOR) || defined(LATE_EXECUTOR)
static void execute(zend_execute_data* frame) { execute_ex(frame); }
#elif defined(INTERNAL_EXECUTOR)
static void execute(zend_execute_data* frame, zval* result) { execute_internal(frame, result); }
#elif defined(OPCODE_HANDLER)
static int dispatch(zend_execute_data* frame) { return ZEND_USER_OPCODE_DISPATCH; }
#elif defined(OBSERVER)
static zend_observer_fcall_handlers observe(zend_execute_data* frame) { return (zend_observer_fcall_handlers){0}; }
#endif

static zend_result start_module(int type, int module_number) {
#if defined(EXECUTOR)
  zend_execute_ex = execute;
#elif defined(INTERNAL_EXECUTOR)
  zend_execute_internal = execute;
#elif defined(OPCODE_HANDLER)
  zend_set_user_opcode_handler(ZEND_ECHO, dispatch);
#elif defined(OBSERVER)
  zend_observer_fcall_register(observe);
#endif
  return SUCCESS;
}

static zend_result start_request(int type, int module_number) {
#if defined(LATE_EXECUTOR)
  zend_execute_ex = execute;
#endif
  return SUCCESS;
}

static zend_module_entry engine_hook_module_entry = {
    STANDARD_MODULE_HEADER, "engine_hook", NULL, start_module, NULL,
    start_request,          NULL,          NULL, "1",          STANDARD_MODULE_PROPERTIES,
};

ZEND_GET_MODULE(engine_hook)
