/* The code that the docs show, for tests to run. */
#ifndef TESTS_DOCUMENTED_H
#define TESTS_DOCUMENTED_H

/* Appends the Python under a heading of docs/python.md to documented.py. Fails if there is none. */
void copy_documented_python(const char *heading);

#endif
