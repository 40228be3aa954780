# Builds the program from sources that recipe.py has rewritten. Those in src/ never change.
cmake_minimum_required(VERSION 3.18)
project(heat Fortran)

set(FORTFLOW fortflow CACHE STRING "The command that runs fortflow")
set(names physics.f90 heat.f90)
list(TRANSFORM names PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/src/ OUTPUT_VARIABLE sources)
list(TRANSFORM names PREPEND ${CMAKE_CURRENT_BINARY_DIR}/rewritten/ OUTPUT_VARIABLE rewritten)

# One run makes them all, since a change to one file can alter what is inlined in another.
add_custom_command(
  OUTPUT ${rewritten}
  COMMAND ${FORTFLOW} run ${CMAKE_CURRENT_SOURCE_DIR}/recipe.py ${CMAKE_CURRENT_SOURCE_DIR}/src
          -o ${CMAKE_CURRENT_BINARY_DIR}/rewritten
  DEPENDS ${sources} recipe.py
  COMMAND_EXPAND_LISTS VERBATIM)

add_executable(heat ${rewritten})
