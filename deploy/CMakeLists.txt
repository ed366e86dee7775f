# What is installed beside the programs, and the Debian package: `cpack` in the build folder makes it.
install(FILES discobench-agent.service discobench-watch.service DESTINATION lib/systemd/system)
install(FILES 60-discobench.conf kubernetes-role.yaml playbook.yml DESTINATION "${CMAKE_INSTALL_DATADIR}/discobench/deploy")
install(PROGRAMS ci-gate ci-gate-pair DESTINATION "${CMAKE_INSTALL_DATADIR}/discobench/deploy")
install(FILES discobench.bash DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" RENAME discobench)
install(FILES ../docs/campaign.schema.json DESTINATION "${CMAKE_INSTALL_DATADIR}/discobench" OPTIONAL)
install(DIRECTORY github grafana prometheus DESTINATION "${CMAKE_INSTALL_DATADIR}/discobench/deploy")
install(DIRECTORY ../campaigns ../governance ../qos DESTINATION "${CMAKE_INSTALL_DATADIR}/discobench")
install(DIRECTORY ../docs DESTINATION "${CMAKE_INSTALL_DOCDIR}" OPTIONAL)
install(FILES ../README.md ../CHANGELOG.md DESTINATION "${CMAKE_INSTALL_DOCDIR}" OPTIONAL)
install(FILES ../LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}" RENAME copyright)
# The manager sends this to hosts that have no discobench. scripts/setup makes it.
install(FILES "${CMAKE_BINARY_DIR}/../bundle/discobench-${DISCOBENCH_VERSION}-${CMAKE_SYSTEM_PROCESSOR}.tar.gz"
        DESTINATION "${CMAKE_INSTALL_DATADIR}/discobench/bundles" OPTIONAL)
find_library(static_libc libc.a)
if(static_libc AND NOT DISCOBENCH_SANITIZED AND NOT DISCOBENCH_FUZZ)
  add_executable(launcher launcher.c)
  set_target_properties(launcher PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_options(launcher PRIVATE -static -s)
endif()
# The programs carry copies of these packages of the distribution's, whose licences must go with them.
foreach(package libjs-chart.js libprotobuf-dev libpugixml-dev libutfcpp-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION "${CMAKE_INSTALL_DOCDIR}"
          RENAME copyright.${package} OPTIONAL)
endforeach()

set(DISCOBENCH_PACKAGER "discobench" CACHE STRING "The Maintainer field of the Debian package")
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_VERSION "${DISCOBENCH_VERSION}")
set(CPACK_PACKAGE_CONTACT "${DISCOBENCH_PACKAGER}")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "benchmark for how DDS discovery scales")
set(CPACK_PACKAGE_DESCRIPTION "The manager, the agent, the monitor and the test applications.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "iproute2, nftables") # The local lab runs `ip` and `nft`
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS openssh-client)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    "${CMAKE_CURRENT_SOURCE_DIR}/debian/postinst" "${CMAKE_CURRENT_SOURCE_DIR}/debian/prerm")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
