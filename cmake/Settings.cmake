# Sets each variable of packaging/settings.mk, as a list.
set(settings_file ${PROJECT_SOURCE_DIR}/packaging/settings.mk)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${settings_file})
file(STRINGS ${settings_file} settings REGEX "^[A-Z_]+ = ")
foreach(setting IN LISTS settings)
  string(REGEX MATCH "^([A-Z_]+) = (.*)" setting "${setting}")
  separate_arguments(${CMAKE_MATCH_1} UNIX_COMMAND "${CMAKE_MATCH_2}")
endforeach()
