dnl The build for phpize and PIE. Its rules are in packaging/phpize.mk.
PHP_ARG_ENABLE([tracejit],
  [whether to enable tracejit],
  [AS_HELP_STRING([--enable-tracejit], [Enable the tracing JIT (the default)])],
  [yes])

dnl Scripts go through sh, since the archive that PIE unpacks may have lost their modes.
AC_MSG_CHECKING([whether tracejit can run in this PHP])
if tracejit_obstacle=$(sh "$abs_srcdir/packaging/check-php" "$PHP_CONFIG" 2>&1); then
  AC_MSG_RESULT([yes])
else
  AC_MSG_RESULT([no])
  AC_MSG_ERROR([$tracejit_obstacle])
fi

dnl Autoconf would default to -g, which makes the module many times larger.
: "${CXXFLAGS=}"
PHP_REQUIRE_CXX()

dnl TRACEJIT_REQUIRE(WHAT, FLAGS, HEADER, STATEMENTS, REMEDY)
m4_define([TRACEJIT_REQUIRE], [
  AC_MSG_CHECKING([for $1])
  tracejit_saved_libs=$LIBS
  LIBS="-std=gnu++20 -static-libstdc++ $2 $LIBS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <$3>]], [[$4]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     AC_MSG_ERROR([tracejit needs $1. $5 config.log has the compiler's message.])])
  LIBS=$tracejit_saved_libs
])

AC_LANG_PUSH([C++])
TRACEJIT_REQUIRE([a C++20 compiler with a static libstdc++], [], [span],
  [return std::span<int>().size();],
  [Install g++ (on Fedora also libstdc++-static) or name one with CXX=.])
TRACEJIT_REQUIRE([asmjit], [-DASMJIT_STATIC -lasmjit], [asmjit/x86.h],
  [asmjit::CodeHolder code;],
  [Install it (Debian: libasmjit-dev) or name its folders with CPPFLAGS=-I and LDFLAGS=-L.])
TRACEJIT_REQUIRE([asmjit 1.9 to 1.16], [-DASMJIT_STATIC -I$abs_srcdir], [packaging/asmjit-version.h], [],
  [Later releases have renamed its interface. Debian 12 and 13 have one that fits, in libasmjit-dev.])
TRACEJIT_REQUIRE([mimalloc], [], [mimalloc.h],
  [return MI_MALLOC_VERSION;],
  [Install it (Debian: libmimalloc-dev) or name its folder with CPPFLAGS=-I.])
AC_LANG_POP([C++])

PHP_ADD_BUILD_DIR([modules])
PHP_MODULES=modules/tracejit.so
echo 'include $(top_srcdir)/packaging/phpize.mk' >>Makefile.fragments

dnl PHP's `clean` deletes every library and object file below this folder, CMake's too, and its `test` finds no tests.
AC_CONFIG_COMMANDS_POST([sed -i -e 's/^clean:/php-clean:/' -e 's/^test:/php-test:/' Makefile])
