# Lets `cpack` make a package for Debian's own PHP.
ask_php_config(php_version --version)
string(REGEX MATCH "^[0-9]+\\.[0-9]+" PHP_SERIES "${php_version}")
string(REGEX MATCH "^[0-9]+\\.[0-9]+\\.[0-9]+" php_release "${php_version}")
file(STRINGS ${PHP_INCLUDE_ROOT}/Zend/zend_modules.h php_api REGEX "^#define ZEND_MODULE_API_NO ")
string(REGEX MATCH "[0-9]+" php_api "${php_api}")

# Only the package switches the module on.
file(READ packaging/debian/tracejit.ini ini)
if(PHP_SERIES VERSION_GREATER_EQUAL 8.4)
  string(APPEND ini
    "; With a buffer and Debian's opcache.jit=off, a script could turn opcache's JIT on, so tracejit would stay off.\n"
    "opcache.jit_buffer_size=0\n")
endif()
file(CONFIGURE OUTPUT debian/tracejit.ini CONTENT "${ini}" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS packaging/debian/tracejit.ini)
install(FILES ${PROJECT_BINARY_DIR}/debian/tracejit.ini DESTINATION /etc/php/${PHP_SERIES}/mods-available
  COMPONENT debian EXCLUDE_FROM_ALL)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} tracejit ALL / ${PROJECT_BINARY_DIR} tracejit debian /)
foreach(file conffiles postinst prerm postrm)
  configure_file(packaging/debian/${file} debian/${file} @ONLY)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/debian/${file})
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT tracejit)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "tracing JIT compiler for PHP ${PHP_SERIES}")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "An extension that compiles hot PHP code to machine code, with or without opcache,
and the tracejit command, which runs, times and diagnoses scripts with it.")
set(CPACK_DEBIAN_PACKAGE_NAME php${PHP_SERIES}-tracejit)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION php)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Inline functions in the headers of a patch release may call symbols that earlier ones lack, under the same API number.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "phpapi-${php_api}, php${PHP_SERIES}-cli (>= ${php_release}), php-common")
# The packages for two versions of PHP would both own the command.
set(CPACK_DEBIAN_PACKAGE_PROVIDES php-tracejit)
set(CPACK_DEBIAN_PACKAGE_CONFLICTS php-tracejit)

set(CPACK_TRACEJIT_PHP_CONFIG ${PHP_CONFIG})
set(CPACK_TRACEJIT_PHP_SERIES ${PHP_SERIES})
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/DebianDependencies.cmake)
include(CPack)
