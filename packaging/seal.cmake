# Turns ARCHIVE into OUTPUT, whose only global symbols are dunnock_*. Cargo's archive also defines memcpy, logf and
# Rust's own library, which would displace the program's or clash with another Rust library.
if(NOT FORMAT STREQUAL ELF)
    file(COPY_FILE ${ARCHIVE} ${OUTPUT})
    return()
endif()

function(run)
    execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# GNU nm would take the objects for LLVM bitcode, which they also hold.
set(stripped ${OUTPUT}.stripped)
set(object ${OUTPUT}.o)
run(${CMAKE_OBJCOPY} --strip-debug -R .llvmbc -R .llvmcmd ${ARCHIVE} ${stripped})
execute_process(COMMAND ${CMAKE_NM} -g --defined-only ${stripped} OUTPUT_VARIABLE symbols ERROR_QUIET)
string(REGEX MATCHALL " T dunnock_[a-z0-9_]+" roots "${symbols}")
list(TRANSFORM roots REPLACE " T " --undefined=)
if(NOT roots)
    message(FATAL_ERROR "${ARCHIVE} defines no dunnock_* symbol")
endif()

run(${CMAKE_LINKER} -r --gc-sections ${roots} ${stripped} -o ${object})
# A group would let the final link drop a section that is now private to this object.
run(${CMAKE_OBJCOPY} -w -G dunnock_* --strip-unneeded -R .group ${object})
file(REMOVE ${OUTPUT})
run(${CMAKE_AR} rcs ${OUTPUT} ${object})
file(REMOVE ${stripped} ${object})
