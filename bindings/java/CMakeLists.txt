# Builds libdunnock_jni, for Android through Gradle or for the host. On the host it also builds dunnock.jar.
cmake_minimum_required(VERSION 3.22)
project(dunnock_java LANGUAGES CXX)
add_subdirectory(../.. dunnock)

add_library(dunnock_jni SHARED src/main/cpp/natives.cpp)
target_compile_features(dunnock_jni PRIVATE cxx_std_17)
set_target_properties(dunnock_jni PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_link_libraries(dunnock_jni PRIVATE dunnock::dunnock)
if(CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
    # Android 15 and later may have pages of 16 KB.
    target_link_options(dunnock_jni PRIVATE LINKER:--exclude-libs,ALL,--gc-sections,-z,max-page-size=16384)
endif()

if(NOT ANDROID)
    find_package(Java 17 REQUIRED COMPONENTS Development)
    include(UseJava)
    file(REAL_PATH ${Java_JAVAC_EXECUTABLE} javac)
    cmake_path(SET jdk NORMALIZE ${javac}/../..)
    string(TOLOWER ${CMAKE_SYSTEM_NAME} system)
    target_include_directories(dunnock_jni SYSTEM PRIVATE ${jdk}/include ${jdk}/include/${system} ${jdk}/include/win32)

    set(CMAKE_JAVA_COMPILE_FLAGS --release 17 -encoding UTF-8 -Xlint:all)
    file(GLOB sources CONFIGURE_DEPENDS src/main/java/dunnock/*.java)
    add_jar(dunnock_jar ${sources} OUTPUT_NAME dunnock)
endif()
