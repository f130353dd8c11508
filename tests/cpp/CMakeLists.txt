# See run, which also sets MANUAL, and DOUBLE and CUDA_HEADERS if the build has the driver double.
cmake_minimum_required(VERSION 3.18)
project(pinfeed_torch_tests CXX)
set(CMAKE_CXX_STANDARD 20)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Werror)

find_package(Torch REQUIRED)
find_package(pinfeed REQUIRED)
link_libraries(pinfeed::pinfeed ${TORCH_LIBRARIES})

add_executable(manual ${MANUAL})
add_executable(on_host on_host.cpp)
if(DOUBLE)
  add_executable(on_double on_double.cpp)
  target_include_directories(on_double SYSTEM PRIVATE include ${CUDA_HEADERS})
  target_link_libraries(on_double ${DOUBLE})
endif()
