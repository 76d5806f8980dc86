// An extension that counts the oplines that the interpreter executes, and prints the count as the process ends.
#include <php.h>

static unsigned long long executed;

static int count(zend_execute_data* frame) {
  ++executed;
  return ZEND_USER_OPCODE_DISPATCH;
}

// tracejit does not count the oplines that receive arguments.
static bool is_counted(int opcode) {
  return opcode != ZEND_RECV && opcode != ZEND_RECV_INIT && opcode != ZEND_RECV_VARIADIC;
}

static zend_result start_module(int type, int module_number) {
  for (int opcode = 0; opcode <= ZEND_VM_LAST_OPCODE; ++opcode) {
    if (is_counted(opcode) && opcode != ZEND_USER_OPCODE) zend_set_user_opcode_handler(opcode, count);
  }
  return SUCCESS;
}

static zend_result stop_module(int type, int module_number) {
  fprintf(stderr, "executed oplines: %llu\n", executed);
  return SUCCESS;
}

static zend_module_entry opline_counter_module_entry = {
    STANDARD_MODULE_HEADER, "opline_counter", NULL, start_module, stop_module, NULL, NULL, NULL, "1",
    STANDARD_MODULE_PROPERTIES,
};

ZEND_GET_MODULE(opline_counter)
