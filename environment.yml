# Builds hteflow without root. scripts/run and scripts/test use it when they cannot use apt.
channels: [conda-forge, nodefaults]
dependencies:
  - gxx=14
  - binutils
  - sysroot_linux-64=2.17
  - cmake
  - ninja
  - cli11
  - eigen
  - fmt
  - gmock
  - gtest
  - libboost-devel
  - libcurl
  - libsqlite
  - nlohmann_json
  - openssl
  - yaml-cpp
  - zlib
