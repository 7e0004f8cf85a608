#include "tests/support/documented.h"

#include "tests/support/support.h"

void copy_documented_python(const char *heading) {
    assert_status(shell("sed -n '/^## %s$/,/^## /p' '%s' | sed -n '/^```python$/,/^```$/{/^```/!p}' | "
                        "tee -a documented.py | grep -c .",
                        heading, source_path("docs/python.md")),
                  0);
}
