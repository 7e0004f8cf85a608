/* Making and tampering with stores behind autotune's back. */
#ifndef FAKE_STORES_H
#define FAKE_STORES_H

/* Runs SQL on a file, which is created if need be. */
void change_store(const char *path, const char *statements);

#endif
