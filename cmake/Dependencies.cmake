# Defines ais_dependencies. Everything is either headers alone or linked statically.

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
find_path(JSON_INCLUDE_DIR nlohmann/json_fwd.hpp REQUIRED)
find_path(FMT_INCLUDE_DIR fmt/core.h REQUIRED)
find_path(ELF_INCLUDE_DIR gelf.h REQUIRED)
find_path(ZLIB_INCLUDE_DIR zlib.h REQUIRED)
find_path(MINIZIP_INCLUDE_DIR minizip/unzip.h REQUIRED)
find_path(HIP_INCLUDE_DIR hip/hip_runtime_api.h
          HINTS ENV ROCM_PATH ENV HIP_PATH /opt/rocm PATH_SUFFIXES include REQUIRED
          DOC "The folder above hip/hip_runtime_api.h; only the headers are used")

# Set any of these to a shared library to link that one dynamically.
find_library(ELF_LIBRARY libelf.a REQUIRED)
find_library(MINIZIP_LIBRARY libminizip.a REQUIRED)
find_library(ZLIB_LIBRARY libz.a REQUIRED)
find_library(ZSTD_LIBRARY libzstd.a DOC "Needed by libelf from 0.189 on")

add_library(libelf_search STATIC cmake/libelf_search.c)
target_compile_definitions(libelf_search PRIVATE _GNU_SOURCE)
add_library(libelf UNKNOWN IMPORTED)
set_target_properties(libelf PROPERTIES IMPORTED_LOCATION ${ELF_LIBRARY} INTERFACE_LINK_LIBRARIES libelf_search)

add_library(ais_dependencies INTERFACE)
target_include_directories(ais_dependencies SYSTEM INTERFACE
  ${CLI11_INCLUDE_DIR} ${JSON_INCLUDE_DIR} ${FMT_INCLUDE_DIR} ${ELF_INCLUDE_DIR} ${ZLIB_INCLUDE_DIR}
  ${MINIZIP_INCLUDE_DIR} ${HIP_INCLUDE_DIR})
target_compile_definitions(ais_dependencies INTERFACE FMT_HEADER_ONLY __HIP_PLATFORM_AMD__ _FILE_OFFSET_BITS=64)
target_link_libraries(ais_dependencies INTERFACE
  libelf ${MINIZIP_LIBRARY} ${ZLIB_LIBRARY} $<$<BOOL:${ZSTD_LIBRARY}>:${ZSTD_LIBRARY}>
  Threads::Threads ${CMAKE_DL_LIBS})
