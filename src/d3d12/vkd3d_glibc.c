// What Debian's static build of vkd3d needs to be linked into a shared library on an older glibc. Only ./dev uses it.

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

// C23's versions of these differ only in taking "0b" before a binary number.
long __isoc23_strtol(const char* text, char** end, int base) { return strtol(text, end, base); }

unsigned long __isoc23_strtoul(const char* text, char** end, int base) { return strtoul(text, end, base); }

int __isoc23_sscanf(const char* text, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int count = vsscanf(text, format, arguments);
  va_end(arguments);
  return count;
}

// Code that was compiled for a program expects these nearby. The linker's --wrap points it at the copies.
FILE* __wrap_stdin;
FILE* __wrap_stdout;
FILE* __wrap_stderr;
char* __wrap_program_invocation_name;
extern FILE* __real_stdin __attribute__((visibility("default")));
extern FILE* __real_stdout __attribute__((visibility("default")));
extern FILE* __real_stderr __attribute__((visibility("default")));
extern char* __real_program_invocation_name __attribute__((visibility("default")));

__attribute__((constructor)) static void copy_variables(void) {
  __wrap_stdin = __real_stdin;
  __wrap_stdout = __real_stdout;
  __wrap_stderr = __real_stderr;
  __wrap_program_invocation_name = __real_program_invocation_name;
}
