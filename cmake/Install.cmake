# Installs a program or a module.
#
# conda-forge's compiler adds its own environment to every rpath, and CMake keeps that entry. So
# where CMAKE_INSTALL_RPATH is given, it is made the whole rpath.
function(install_binary target folder component)
  install(TARGETS ${target} DESTINATION ${folder} COMPONENT ${component})
  if(CMAKE_INSTALL_RPATH)
    list(JOIN CMAKE_INSTALL_RPATH ":" rpath)
    set(file "\$ENV{DESTDIR}${folder}/$<TARGET_FILE_NAME:${target}>")
    install(CODE "file(RPATH_SET FILE \"${file}\" NEW_RPATH \"${rpath}\")" COMPONENT ${component})
  endif()
endfunction()
