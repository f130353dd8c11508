# cmake -S . -B build -DCMAKE_PREFIX_PATH="LIBTORCH;PINFEED_PREFIX" && cmake --build build
cmake_minimum_required(VERSION 3.18)
project(train_cnn CXX)

find_package(Torch REQUIRED)
find_package(pinfeed REQUIRED)

add_executable(train_cnn train_cnn.cpp)
target_compile_features(train_cnn PRIVATE cxx_std_20)
target_link_libraries(train_cnn PRIVATE pinfeed::pinfeed ${TORCH_LIBRARIES})
