# Puts the style sheet and the scripts of FOLDER into its page.html, and writes that to OUTPUT as a list of characters.
# The scripts only define things, so their order does not matter.

cmake_policy(VERSION 3.25)

file(READ ${FOLDER}/page.html page)
file(READ ${FOLDER}/page.css style)
file(GLOB scripts ${FOLDER}/*.js)
foreach(file ${scripts})
  file(READ ${file} text)
  string(APPEND script "${text}\n")
endforeach()
string(REPLACE "@style@" "${style}" page "${page}")
string(REPLACE "@script@" "${script}" page "${page}")

string(HEX "${page}" digits)
string(REGEX REPLACE "(..)" "'\\\\x\\1'," characters "${digits}")
file(WRITE ${OUTPUT} "${characters}\n")
