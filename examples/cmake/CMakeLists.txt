# A project that uses an installed Dunnock or, given -DDUNNOCK_REPOSITORY=URL, fetches and builds it.
cmake_minimum_required(VERSION 3.22)
project(first LANGUAGES C CXX)

if(DUNNOCK_REPOSITORY)
    include(FetchContent)
    FetchContent_Declare(dunnock GIT_REPOSITORY ${DUNNOCK_REPOSITORY} GIT_TAG main)
    FetchContent_MakeAvailable(dunnock)
else()
    find_package(dunnock 0.1 REQUIRED)
endif()

add_executable(first_cpp first.cpp)
target_compile_features(first_cpp PRIVATE cxx_std_17)
target_link_libraries(first_cpp PRIVATE dunnock::dunnock)

add_executable(first_c first.c)
target_link_libraries(first_c PRIVATE dunnock::shared)
