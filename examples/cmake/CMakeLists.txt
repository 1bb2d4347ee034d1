cmake_minimum_required(VERSION 3.18)
project(fold C)

add_executable(fold-constants fold.c)

enable_testing()
find_package(Pylit REQUIRED)
pylit_add_tests(test TOOLS fold-constants)
