# What `cmake --install` and CPack deliver: the program, and the library for other programs to call.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(generated ${PROJECT_BINARY_DIR}/install)
file(MAKE_DIRECTORY ${generated})
add_custom_command(TARGET attncost POST_BUILD
  COMMAND attncost manual > attncost.1
  COMMAND attncost completions bash > attncost.bash
  COMMAND attncost completions zsh > _attncost
  COMMAND attncost completions fish > attncost.fish
  WORKING_DIRECTORY ${generated})

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
install(TARGETS attncost)
install(FILES ${generated}/attncost.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${generated}/attncost.bash RENAME attncost
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${generated}/attncost.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
# Under /usr, Debian's zsh looks in a folder of its own. The prefix is known only when installing.
install(CODE [[
  set(zsh_folder site-functions)
  if(CMAKE_INSTALL_PREFIX STREQUAL /usr AND EXISTS /etc/debian_version)
    set(zsh_folder vendor-completions)
  endif()]])
install(FILES ${generated}/_attncost DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/\${zsh_folder}")
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
# The notices of the libraries that are built into the program, from the system that built it.
foreach(package libcli11-dev libcsv-dev libfmt-dev libhwy-dev nlohmann-json3-dev rapidjson-dev)
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  install(FILES ${notice} RENAME ${package}.txt DESTINATION ${CMAKE_INSTALL_DOCDIR}/notices OPTIONAL)
endforeach()

# An installed library may not name this machine's paths, nor depend on its user's build type.
get_target_property(built_with attncost_lib INTERFACE_LINK_LIBRARIES)
set(installed_with fmt::fmt nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS} csv)
set_target_properties(attncost_lib PROPERTIES
  EXPORT_NAME attncost
  OUTPUT_NAME attncost
  INTERFACE_INCLUDE_DIRECTORIES $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  INTERFACE_LINK_LIBRARIES "$<BUILD_INTERFACE:${built_with}>;$<INSTALL_INTERFACE:${installed_with}>")

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/attncost)
install(TARGETS attncost_lib EXPORT attncost-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/attncost TYPE INCLUDE PATTERN cli EXCLUDE)
install(EXPORT attncost-targets NAMESPACE attncost:: DESTINATION ${package_folder})
file(CONFIGURE OUTPUT ${generated}/attncost-config.cmake @ONLY CONTENT [[
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(nlohmann_json)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/attncost-targets.cmake)
]])
write_basic_package_version_file(${generated}/attncost-config-version.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES ${generated}/attncost-config.cmake ${generated}/attncost-config-version.cmake
  DESTINATION ${package_folder})

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "attncost maintainers")
set(CPACK_PACKAGE_FILE_NAME attncost-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME attncost)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_RECOMMENDS "libcurl4, ca-certificates") # loaded only for the Hub
set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libattncost-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS "libfmt-dev, nlohmann-json3-dev, libcsv-dev")
include(CPack)

if(ATTNCOST_TESTS)
  add_test(NAME "the installed library and program give one answer"
    COMMAND sh ${PROJECT_SOURCE_DIR}/tests/consumer/test.sh ${PROJECT_BINARY_DIR}
      -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}")
endif()
