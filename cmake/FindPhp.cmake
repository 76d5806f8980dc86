# Sets PHP_INCLUDE_DIRS from PHP_CONFIG, and refuses a PHP that tracejit cannot run in.
find_program(PHP_CONFIG php-config DOC "php-config of the PHP to build for")
execute_process(COMMAND ${PHP_CONFIG} --include-dir
  OUTPUT_VARIABLE PHP_INCLUDE_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE php_config_status)
if(NOT php_config_status EQUAL 0)
  message(FATAL_ERROR "Cannot run php-config (${PHP_CONFIG}). Install PHP's development package, or pass -DPHP_CONFIG=path.")
endif()
set(PHP_INCLUDE_DIRS ${PHP_INCLUDE_ROOT} ${PHP_INCLUDE_ROOT}/main ${PHP_INCLUDE_ROOT}/Zend ${PHP_INCLUDE_ROOT}/TSRM)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$"
   OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(FATAL_ERROR "tracejit needs x86-64 Linux, not ${CMAKE_SYSTEM_PROCESSOR} ${CMAKE_SYSTEM_NAME}.")
endif()

file(STRINGS ${PHP_INCLUDE_ROOT}/main/php_config.h php_thread_safety REGEX "^#define ZTS 1")
if(php_thread_safety)
  message(FATAL_ERROR "tracejit needs a PHP without thread safety (NTS), but ${PHP_CONFIG} is a ZTS build.")
endif()

execute_process(COMMAND ${PHP_CONFIG} --version OUTPUT_VARIABLE PHP_VERSION OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT PHP_VERSION MATCHES "^8\\.[25]\\.")
  message(FATAL_ERROR "tracejit supports PHP 8.2 and 8.5, but ${PHP_CONFIG} is ${PHP_VERSION}.")
endif()
