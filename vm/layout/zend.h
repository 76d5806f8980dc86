// PHP's headers. Only sources in vm/ and ext/ include this.
#pragma once

// These come first because they must not be inside extern "C", which some of PHP's declarations lack.
#include <cmath>
#include <cstdlib>
// This one uses names that PHP redefines.
#include <string>

// Otherwise each use of a thread's globals would call the engine.
#define ZEND_ENABLE_STATIC_TSRMLS_CACHE 1

extern "C" {
#include <php.h>

#include <SAPI.h>
#include <zend_closures.h>
#include <zend_exceptions.h>
#include <zend_extensions.h>
#include <zend_fibers.h>
#include <zend_generators.h>
#include <zend_interfaces.h>
#include <zend_observer.h>
#include <zend_vm.h>
}

#if defined(ZTS) != defined(TJ_THREADED)
#error "The build has to define TJ_THREADED for a thread-safe PHP, and for no other."
#endif

namespace tj::vm {

// Whether array_pop() and array_shift() move an element out, rather than copy it and let go. This is the first release
// known to. A suspect too many is the lesser harm.
inline constexpr bool kMovesElementsOut = PHP_VERSION_ID >= 80427;

// Whether array_map(), usort() and the like have a count of their own on what they call back with.
inline constexpr bool kDriversHoldArguments = PHP_VERSION_ID < 80500;

}  // namespace tj::vm
