# The rules for `cmake --install`.
set(TRACEJIT_MODULE_DIR "" CACHE STRING "Where the module goes, absolute or below the prefix (default: PHP's extension_dir)")
set(module_dir "${TRACEJIT_MODULE_DIR}")
if(NOT module_dir)
  ask_php_config(module_dir --extension-dir)
endif()
ask_php_config(php_binary --php-binary)

install(TARGETS tracejit LIBRARY DESTINATION ${module_dir})
# The prefix is not known until then, since --prefix and CPack change it.
string(CONFIGURE [[
  get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
  get_filename_component(module "@module_dir@/tracejit.so" ABSOLUTE BASE_DIR "${prefix}")
  message(STATUS "Installing: $ENV{DESTDIR}${prefix}/bin/tracejit")
  execute_process(COMMAND "@PROJECT_SOURCE_DIR@/packaging/install-command" "${prefix}" "@php_binary@" "${module}"
    COMMAND_ERROR_IS_FATAL ANY)
]] install_command @ONLY)
install(CODE "${install_command}")
