# A game that uses the installed C package. Its sources are copied here from tests/c.
cmake_minimum_required(VERSION 3.16)
project(game C)

find_package(tickwire 0.1 CONFIG REQUIRED)

add_library(support OBJECT support.c)
target_include_directories(support PRIVATE $<TARGET_PROPERTY:tickwire::tickwire,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(support PUBLIC _GNU_SOURCE)
if(MINGW)
  # For the clock that support.c reads.
  target_link_libraries(support PUBLIC -l:libwinpthread.a)
endif()

foreach(program ${PROGRAMS})
  foreach(link static shared)
    add_executable(${program}-${link} ${program}.c)
    target_link_libraries(${program}-${link} support tickwire::${link})
  endforeach()
endforeach()
