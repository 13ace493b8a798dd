set(hteflow_fmt fmt::fmt)
if(HTEFLOW_STATIC)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
  set(Boost_USE_STATIC_LIBS ON)
  set(hteflow_fmt fmt::fmt-header-only) # Debian has no static fmt
  add_link_options(-static)
endif()

find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS filesystem iostreams)
find_package(CLI11 CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

if(HTEFLOW_STATIC) # Debian's CMake files name the shared library alone
  find_library(YAML_CPP_ARCHIVE yaml-cpp REQUIRED)
  add_library(yaml-cpp::yaml-cpp STATIC IMPORTED)
  set_target_properties(yaml-cpp::yaml-cpp PROPERTIES IMPORTED_LOCATION ${YAML_CPP_ARCHIVE})
elseif(NOT TARGET yaml-cpp::yaml-cpp) # 0.7 has no namespace
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

if(HTEFLOW_STATIC) # Boost's CMake files do not name what its filters call
  find_package(BZip2 REQUIRED)
  find_package(LibLZMA REQUIRED)
  target_link_libraries(Boost::iostreams INTERFACE BZip2::BZip2 LibLZMA::LibLZMA ZLIB::ZLIB)
endif()

if(NOT TARGET SQLite3::SQLite3) # its name before CMake 4.3
  add_library(SQLite3::SQLite3 ALIAS SQLite::SQLite3)
endif()

add_library(hteflow_curl INTERFACE)
if(HTEFLOW_LIBCURL)
  find_package(CURL REQUIRED)
  target_link_libraries(hteflow_curl INTERFACE CURL::libcurl)
  target_compile_definitions(hteflow_curl INTERFACE HTEFLOW_LIBCURL)
endif()

if(fmt_VERSION VERSION_GREATER_EQUAL 12) # GCC warns falsely inside its header
  add_compile_options(-Wno-array-bounds)
endif()
