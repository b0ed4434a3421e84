// From glibc 2.38 on, the build host's headers send AWS-LC's calls of these three functions to
// names that older versions lack. The new ones differ only in accepting numbers such as "0b101".
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

long __isoc23_strtol(const char *text, char **end, int base) {
    return strtol(text, end, base);
}

unsigned long __isoc23_strtoul(const char *text, char **end, int base) {
    return strtoul(text, end, base);
}

int __isoc23_sscanf(const char *text, const char *format, ...) {
    va_list targets;
    va_start(targets, format);
    int filled = vsscanf(text, format, targets);
    va_end(targets);
    return filled;
}
