if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
  message(FATAL_ERROR "ATTNCOST_FUZZ needs libFuzzer; set CMAKE_CXX_COMPILER to clang++")
endif()

set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
target_compile_options(attncost_lib PUBLIC ${sanitizers})
target_compile_definitions(attncost_lib PUBLIC _GLIBCXX_ASSERTIONS)
target_link_options(attncost_lib PUBLIC ${sanitizers})

# The steps that the commands share, so that input takes the path that it takes in the program.
set(cli ${PROJECT_SOURCE_DIR}/src/cli)
add_executable(attncost_fuzz readers.cpp mutator.cpp
  ${cli}/scenarios.cpp ${cli}/setting_table.cpp ${cli}/sources.cpp ${cli}/steps.cpp)
target_link_libraries(attncost_fuzz PRIVATE attncost_lib)
target_link_options(attncost_fuzz PRIVATE -fsanitize=fuzzer)
