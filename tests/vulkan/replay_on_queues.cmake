# Replays FRAME with the program WEFT: on several queues, it must give the serial run's checksum.

if(NOT DEFINED ENV{WEFT_TEST_NO_VALIDATION})
  set(validate --validate)
endif()
foreach(mode serial force-async)
  execute_process(COMMAND ${WEFT} replay ${FRAME} --${mode} ${validate} --frames 2 --json
                  OUTPUT_VARIABLE report COMMAND_ERROR_IS_FATAL ANY)
  string(JSON checksum_${mode} GET "${report}" checksum)
endforeach()

if(NOT report MATCHES "\"queue\": \"compute\"")
  message(FATAL_ERROR "No pass ran on the compute queue.")
endif()
if(NOT checksum_serial STREQUAL checksum_force-async)
  message(FATAL_ERROR "The checksum is ${checksum_force-async}, and the serial run's is ${checksum_serial}.")
endif()
