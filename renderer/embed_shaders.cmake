# cmake -DFOLDER=... -DOUTPUT=... -P embed_shaders.cmake
# Writes each shader of FOLDER as a C++ initialiser of its name and its text, with its includes spelled out.

function(read_with_includes name result)
  file(READ ${FOLDER}/${name} text)
  while(text MATCHES "#include \"([^\"]+)\"")
    set(line "${CMAKE_MATCH_0}")
    read_with_includes(${CMAKE_MATCH_1} included)
    string(REPLACE "${line}" "${included}" text "${text}")
  endwhile()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

file(GLOB names RELATIVE ${FOLDER} ${FOLDER}/*.vert ${FOLDER}/*.frag ${FOLDER}/*.comp)
file(WRITE ${OUTPUT} "")
foreach(name ${names})
  read_with_includes(${name} text)
  # Some compilers limit the length of one literal.
  string(REPLACE "\n}\n" "\n}\n)glsl\" R\"glsl(" text "${text}")
  file(APPEND ${OUTPUT} "{\"${name}\", R\"glsl(${text})glsl\"},\n")
endforeach()
