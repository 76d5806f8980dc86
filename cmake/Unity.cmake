# With -DCMAKE_UNITY_BUILD=ON, each folder of these targets is one translation unit. Headers are most of what the
# compiler and clang-tidy read, so a build from nothing is much quicker; a rebuild after one edit is slower. Small
# subfolders go with their parent.
function(group_by_folder)
  foreach(target IN LISTS ARGN)
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
      get_filename_component(folder ${source} DIRECTORY)
      string(REGEX REPLACE "^(ir|vm|jit/lower|jit/inspect)/.*" "\\1" folder ${folder})
      string(MAKE_C_IDENTIFIER ${folder} group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
  endforeach()
endfunction()
