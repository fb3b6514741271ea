cmake_minimum_required(VERSION 3.19)
project(maskwright-examples C)

find_package(maskwright 0.1 REQUIRED)

add_executable(decode decode.c)
target_link_libraries(decode maskwright::static)

find_package(llama QUIET)
if(llama_FOUND)
  add_executable(llama-example llama.c)
  target_link_libraries(llama-example maskwright::maskwright llama)
endif()
