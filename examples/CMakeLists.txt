# Builds classify.c against an installed textgraft.
cmake_minimum_required(VERSION 3.18)
project(classify LANGUAGES C)

find_package(textgraft REQUIRED)

add_executable(classify classify.c)
target_link_libraries(classify PRIVATE textgraft::textgraft)

add_executable(classify_static classify.c)
target_link_libraries(classify_static PRIVATE textgraft::static)
