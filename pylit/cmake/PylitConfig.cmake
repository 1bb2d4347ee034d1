# Registers lit and FileCheck tests with ctest, one by one:
#
#   find_package(Pylit REQUIRED)
#   pylit_add_tests(<path>...
#     [TOOLS <target>...]            the directories of these programs go in front of the tests' PATH
#     [LANES <lane>... | ALL_LANES]  by default, the default lane
#     [PREFIX <text>]                goes in front of each test's name
#     [LABELS <label>...]            besides `pylit`, the tier and `lane=<lane>`
#     [ARGS <flag>...])              --param, --path, --timeout, --strict, --builtin-tools, --config-prefix
#
# The tests are listed each time that ctest starts, so a new or a demoted test needs no new configuration.

if(CMAKE_VERSION VERSION_LESS 3.18)
  set(Pylit_FOUND FALSE)
  set(Pylit_NOT_FOUND_MESSAGE "pylit needs CMake 3.18 or later, and this is ${CMAKE_VERSION}.")
  return()
endif()

# This file is in <prefix>/share/cmake/Pylit, and in <prefix>/lib/python3.N/site-packages/pylit/cmake.
find_program(PYLIT_EXECUTABLE pylit
  HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin" "${CMAKE_CURRENT_LIST_DIR}/../../../../../bin"
  NO_CMAKE_FIND_ROOT_PATH
  DOC "The pylit command")
if(NOT PYLIT_EXECUTABLE)
  set(Pylit_FOUND FALSE)
  set(Pylit_NOT_FOUND_MESSAGE "There is no `pylit` command. Put it on PATH, or set PYLIT_EXECUTABLE.")
  return()
endif()

cmake_policy(PUSH)
cmake_policy(VERSION 3.18...3.31)

# Appends `set(<name> <values>)`, with nothing left for CMake to expand, to the caller's `script`.
function(_pylit_write_list name values)
  string(APPEND script "set(${name}")
  foreach(value IN LISTS values)
    string(APPEND script " [=====[${value}]=====]")
  endforeach()
  set(script "${script})\n" PARENT_SCOPE)
endfunction()

function(pylit_add_tests)
  cmake_parse_arguments(PARSE_ARGV 0 arg "ALL_LANES" "PREFIX" "TOOLS;LANES;LABELS;ARGS")
  if(NOT arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "pylit_add_tests needs a path, as in pylit_add_tests(smoke).")
  endif()

  set(command "${PYLIT_EXECUTABLE}" ctest)
  foreach(tool IN LISTS arg_TOOLS)
    list(APPEND command "--path=$<TARGET_FILE_DIR:${tool}>")
  endforeach()
  list(APPEND command ${arg_ARGS})
  set(wanted ${arg_LANES})
  list(TRANSFORM wanted PREPEND "--lane=")
  if(arg_ALL_LANES)
    list(APPEND wanted --all-lanes)
  endif()
  foreach(path IN LISTS arg_UNPARSED_ARGUMENTS)
    get_filename_component(path "${path}" ABSOLUTE)
    list(APPEND wanted "${path}")
  endforeach()

  set(script "")
  _pylit_write_list(_pylit_command "${command}")
  _pylit_write_list(_pylit_wanted "${wanted}")
  _pylit_write_list(_pylit_prefix "${arg_PREFIX}")
  _pylit_write_list(_pylit_labels "${arg_LABELS}")
  _pylit_write_list(_pylit_directory "${CMAKE_CURRENT_SOURCE_DIR}")
  string(APPEND script "include([=====[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/PylitDiscover.cmake]=====])\n")

  string(SHA1 stem "${script}")
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/pylit-${stem}")
  get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(multi_config)
    file(GENERATE OUTPUT "${stem}-$<LOWER_CASE:$<CONFIG>>.cmake" CONTENT "${script}")
    file(WRITE "${stem}.cmake"
      "string(TOLOWER \"\${CTEST_CONFIGURATION_TYPE}\" _pylit_config)\n"
      "string(CONCAT _pylit_file [=====[${stem}-]=====] \"\${_pylit_config}.cmake\")\n"
      "if(NOT EXISTS \"\${_pylit_file}\")\n"
      "  message(FATAL_ERROR \"pylit's tests need one of this build's configurations, as in `ctest -C Debug`.\")\n"
      "endif()\n"
      "include(\"\${_pylit_file}\")\n")
  else()
    file(GENERATE OUTPUT "${stem}.cmake" CONTENT "${script}")
  endif()
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${stem}.cmake")
endfunction()

cmake_policy(POP)
