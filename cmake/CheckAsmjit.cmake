# Without this, another release of asmjit would fail late in the build, with errors that do not name the cause.
execute_process(
  COMMAND ${CMAKE_CXX_COMPILER} -std=gnu++20 -E -x c++ -I${ASMJIT_INCLUDE_DIR} ${CMAKE_CURRENT_LIST_DIR}/../packaging/asmjit-version.h
  RESULT_VARIABLE asmjit_is_unfit OUTPUT_QUIET ERROR_VARIABLE asmjit_complaint)
if(asmjit_is_unfit)
  message(FATAL_ERROR "The asmjit in ${ASMJIT_INCLUDE_DIR} does not fit. Debian 12 and 13 have one that does, in "
    "libasmjit-dev.\n${asmjit_complaint}")
endif()
