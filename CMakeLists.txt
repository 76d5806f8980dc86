cmake_minimum_required(VERSION 3.20)
project(tracejit VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

option(TRACEJIT_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

include(cmake/FindPhp.cmake)
find_library(ASMJIT_LIBRARY asmjit REQUIRED)
find_path(MIMALLOC_INCLUDE_DIR mimalloc.h REQUIRED)

add_compile_options(-Wall -Wextra -Werror -ffunction-sections -fdata-sections)
add_compile_definitions(ASMJIT_STATIC)
include_directories(${PROJECT_SOURCE_DIR})
if(TRACEJIT_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=undefined -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

# The part of the compiler that knows nothing of PHP. Unit tests link it alone.
file(GLOB_RECURSE BACKEND_SOURCES CONFIGURE_DEPENDS ir/*.cpp jit/regalloc/*.cpp jit/x64/*.cpp)
add_library(backend OBJECT ${BACKEND_SOURCES})
target_link_libraries(backend PUBLIC ${ASMJIT_LIBRARY} ${CMAKE_DL_LIBS})

file(GLOB_RECURSE JIT_SOURCES CONFIGURE_DEPENDS jit/*.cpp)
list(REMOVE_ITEM JIT_SOURCES ${BACKEND_SOURCES})
add_library(frontend OBJECT ${JIT_SOURCES})

file(GLOB_RECURSE ENGINE_SOURCES CONFIGURE_DEPENDS vm/*.cpp ext/*.cpp)
add_library(tracejit MODULE ${ENGINE_SOURCES})
target_include_directories(tracejit SYSTEM PRIVATE ${PHP_INCLUDE_DIRS})
target_compile_definitions(tracejit PRIVATE TRACEJIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(tracejit PRIVATE backend frontend)
set_target_properties(tracejit PROPERTIES PREFIX "")
# Debian's libasmjit.a is not position-independent: it links only with its symbols hidden and `stderr` wrapped.
target_link_options(tracejit PRIVATE LINKER:--exclude-libs,ALL LINKER:--wrap=stderr LINKER:--gc-sections)
if(NOT TRACEJIT_SANITIZE)
  # Loading the shared C++ library would double what the module adds to PHP's start-up.
  target_link_options(tracejit PRIVATE -static-libstdc++ -static-libgcc)
endif()

find_package(Catch2 2 QUIET)
if(Catch2_FOUND)
  file(GLOB_RECURSE UNIT_TEST_SOURCES CONFIGURE_DEPENDS tests/unit/*.cpp)
  add_executable(unit_tests EXCLUDE_FROM_ALL ${UNIT_TEST_SOURCES})
  target_compile_options(unit_tests PRIVATE -O0)
  target_link_libraries(unit_tests PRIVATE backend Catch2::Catch2)
endif()
