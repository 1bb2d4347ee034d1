# ctest reads this once for each pylit_add_tests(), which has set the _pylit_* variables.

cmake_policy(PUSH)
cmake_policy(VERSION 3.18...3.31)

function(_pylit_add_test name path key lane labels locks skip_code)
  set(name "${_pylit_prefix}${name}")
  list(APPEND labels ${_pylit_labels})
  add_test("${name}" ${_pylit_command} "--lane=${lane}" "--only=${key}" "${path}")
  set_tests_properties("${name}" PROPERTIES
    LABELS "${labels}"
    RESOURCE_LOCK "${locks}"
    SKIP_RETURN_CODE "${skip_code}"
    WORKING_DIRECTORY "${_pylit_directory}")
endfunction()

execute_process(
  COMMAND ${_pylit_command} --list ${_pylit_wanted}
  WORKING_DIRECTORY "${_pylit_directory}"
  RESULT_VARIABLE _pylit_status
  OUTPUT_VARIABLE _pylit_script
  ERROR_VARIABLE _pylit_errors)
string(FIND "${_pylit_script}" "\n# pylit's tests\n" _pylit_start)
if(NOT _pylit_status EQUAL 0 OR _pylit_start EQUAL -1)
  message(FATAL_ERROR "pylit could not list its tests (${_pylit_status}):\n  ${_pylit_errors}")
endif()
string(SUBSTRING "${_pylit_script}" ${_pylit_start} -1 _pylit_script)
cmake_language(EVAL CODE "${_pylit_script}")

cmake_policy(POP)
