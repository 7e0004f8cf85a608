/* For LD_AUDIT: the loader finds no library whose name contains FAKE_ABSENT, wherever it is installed. */
#include <link.h>
#include <stdlib.h>
#include <string.h>

unsigned la_version(unsigned version) { return version; }

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag) {
    (void)cookie, (void)flag;
    const char *absent = getenv("FAKE_ABSENT"), *file = strrchr(name, '/');
    return absent && strstr(file ? file : name, absent) ? NULL : (char *)name;
}
