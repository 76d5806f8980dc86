# Sets PHP_INCLUDE_DIRS from PHP_CONFIG, and refuses a PHP that tracejit cannot run in.
find_program(PHP_CONFIG php-config DOC "php-config of the PHP to build for")
if(NOT PHP_CONFIG)
  message(FATAL_ERROR "Cannot find php-config. Install PHP's development package, or pass -DPHP_CONFIG=path.")
endif()
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/packaging/check-php ${PHP_CONFIG}
  ERROR_VARIABLE php_obstacle RESULT_VARIABLE php_check_status)
if(NOT php_check_status EQUAL 0)
  message(FATAL_ERROR "${php_obstacle}")
endif()

function(ask_php_config variable option)
  execute_process(COMMAND ${PHP_CONFIG} ${option} OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()

ask_php_config(PHP_INCLUDE_ROOT --include-dir)
set(PHP_INCLUDE_DIRS ${PHP_INCLUDE_ROOT} ${PHP_INCLUDE_ROOT}/main ${PHP_INCLUDE_ROOT}/Zend ${PHP_INCLUDE_ROOT}/TSRM)

# PHP's headers include those of its PCRE, which a PHP with a prefix of its own may keep there.
ask_php_config(PHP_PREFIX --prefix)
set(PHP_PCRE_FLAG -idirafter${PHP_PREFIX}/include)

# The folders that do not see PHP's headers have to know too.
file(STRINGS ${PHP_INCLUDE_ROOT}/main/php_config.h php_is_threaded REGEX "^#define ZTS 1")
if(php_is_threaded)
  list(APPEND DEFINITIONS -DTJ_THREADED)
endif()
