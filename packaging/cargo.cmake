# Sets `archive` to Cargo's static library, and adds the target that builds it.
if(DUNNOCK_ARCHIVE)
    set(archive ${DUNNOCK_ARCHIVE})
    return()
endif()

set(target ${DUNNOCK_TARGET})
if(ANDROID AND NOT target)
    set(target_arm64-v8a aarch64-linux-android)
    set(target_armeabi-v7a armv7-linux-androideabi)
    set(target_x86_64 x86_64-linux-android)
    set(target_x86 i686-linux-android)
    set(target ${target_${CMAKE_ANDROID_ARCH_ABI}})
elseif(CMAKE_CROSSCOMPILING AND NOT target)
    message(FATAL_ERROR "Set DUNNOCK_TARGET to the Rust target, such as thumbv7em-none-eabihf")
endif()

# Gradle and IDEs often lack the shell's PATH.
find_program(DUNNOCK_CARGO cargo HINTS $ENV{CARGO_HOME}/bin $ENV{HOME}/.cargo/bin NO_CMAKE_FIND_ROOT_PATH)
if(NOT DUNNOCK_CARGO)
    message(FATAL_ERROR "Dunnock needs Rust's cargo: see https://rustup.rs")
endif()

string(REGEX REPLACE "^dev$" debug folder ${DUNNOCK_PROFILE})
cmake_path(SET archive NORMALIZE
    ${PROJECT_BINARY_DIR}/cargo/${target}/${folder}/${CMAKE_STATIC_LIBRARY_PREFIX}dunnock${CMAKE_STATIC_LIBRARY_SUFFIX})
add_custom_target(dunnock_cargo
    COMMAND ${DUNNOCK_CARGO} rustc -p dunnock-ffi --crate-type staticlib --profile ${DUNNOCK_PROFILE}
        --no-default-features --features ${DUNNOCK_FEATURES} --target-dir ${PROJECT_BINARY_DIR}/cargo
        $<$<BOOL:${target}>:--target=${target}>
    BYPRODUCTS ${archive}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    USES_TERMINAL COMMAND_EXPAND_LISTS VERBATIM)
