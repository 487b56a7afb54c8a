include(${CMAKE_CURRENT_LIST_DIR}/textgraft-targets.cmake)
