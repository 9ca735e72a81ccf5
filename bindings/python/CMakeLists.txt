# Built by pip, through the pyproject.toml at the top of the repository.
cmake_minimum_required(VERSION 3.22)
project(dunnock_python LANGUAGES CXX)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
add_subdirectory(../.. dunnock)

nanobind_add_module(_native NOMINSIZE module.cpp)
target_link_libraries(_native PRIVATE dunnock::dunnock)
target_link_options(_native PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
nanobind_add_stub(stub MODULE _native OUTPUT _native.pyi PYTHON_PATH $<TARGET_FILE_DIR:_native> DEPENDS _native
    PATTERN_FILE ${PROJECT_SOURCE_DIR}/stub-patterns.txt)

install(TARGETS _native LIBRARY DESTINATION dunnock)
install(FILES ${PROJECT_BINARY_DIR}/_native.pyi DESTINATION dunnock)
