# Builds the C library with Cargo, and gives the targets dunnock::dunnock (static) and dunnock::shared.
cmake_minimum_required(VERSION 3.22)
file(STRINGS Cargo.toml version_line REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(dunnock VERSION ${version} LANGUAGES C DESCRIPTION "On-device translation, speech, n-gram models and parsing")

set(DUNNOCK_FEATURES "std,full" CACHE STRING "Cargo features")
set(DUNNOCK_PROFILE release CACHE STRING "Cargo profile")
set(DUNNOCK_TARGET "" CACHE STRING "Rust target, for a cross build. On Android it follows the ABI.")
set(DUNNOCK_ARCHIVE "$ENV{DUNNOCK_ARCHIVE}" CACHE FILEPATH "A libdunnock.a from Cargo, to use in place of building one")
option(DUNNOCK_INSTALL "Build both libraries by default, and add install rules" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(packaging/cargo.cmake)

set(name ${CMAKE_STATIC_LIBRARY_PREFIX}dunnock${CMAKE_STATIC_LIBRARY_SUFFIX})
set(static ${PROJECT_BINARY_DIR}/${name})
add_custom_command(OUTPUT ${static}
    COMMAND ${CMAKE_COMMAND} -DARCHIVE=${archive} -DOUTPUT=${static} -DFORMAT=${CMAKE_EXECUTABLE_FORMAT}
        -DCMAKE_NM=${CMAKE_NM} -DCMAKE_LINKER=${CMAKE_LINKER} -DCMAKE_OBJCOPY=${CMAKE_OBJCOPY} -DCMAKE_AR=${CMAKE_AR}
        -P ${PROJECT_SOURCE_DIR}/packaging/seal.cmake
    DEPENDS ${archive} packaging/seal.cmake
    COMMENT "Hiding all but dunnock_* in ${name}" VERBATIM)
add_custom_target(dunnock_archive ALL DEPENDS ${static})
if(TARGET dunnock_cargo)
    add_dependencies(dunnock_archive dunnock_cargo)
endif()

set(system_libraries "")
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    set(system_libraries -lpthread -ldl -lm)
elseif(WIN32)
    set(system_libraries ntdll userenv ws2_32)
endif()
set(headers $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

add_library(dunnock INTERFACE)
add_library(dunnock::dunnock ALIAS dunnock)
add_dependencies(dunnock dunnock_archive)
target_include_directories(dunnock INTERFACE ${headers})
target_link_libraries(dunnock INTERFACE $<BUILD_INTERFACE:${static}>
    $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/${name}> ${system_libraries})

get_property(has_shared GLOBAL PROPERTY TARGET_SUPPORTS_SHARED_LIBS)
if(has_shared AND NOT WIN32)
    # Linking it here, from the archive, saves Cargo a second pass and gives it a soname.
    file(CONFIGURE OUTPUT empty.c CONTENT "typedef int dunnock_empty;\n")
    add_library(dunnock_shared SHARED ${PROJECT_BINARY_DIR}/empty.c)
    add_library(dunnock::shared ALIAS dunnock_shared)
    add_dependencies(dunnock_shared dunnock_archive)
    target_include_directories(dunnock_shared INTERFACE ${headers})
    target_link_libraries(dunnock_shared PRIVATE ${static} ${system_libraries})
    target_link_options(dunnock_shared PRIVATE
        "$<IF:$<PLATFORM_ID:Darwin,iOS>,LINKER:-all_load$<COMMA>-exported_symbol$<COMMA>_dunnock_*,LINKER:-u$<COMMA>dunnock_version>")
    set_target_properties(dunnock_shared PROPERTIES OUTPUT_NAME dunnock EXPORT_NAME shared
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} EXCLUDE_FROM_ALL $<NOT:$<BOOL:${DUNNOCK_INSTALL}>>)
endif()

if(DUNNOCK_INSTALL)
    include(packaging/install.cmake)
endif()
