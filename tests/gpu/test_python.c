/* The code of docs/python.md, on the arrays and streams of PyTorch and CuPy. */
#include "tests/gpu/gpu.h"
#include "tests/support/documented.h"

static void call_from(const char *package, const char *heading, const char *works_on_the_gpu) {
    NEED_GPU();
    if (shell("python3 -c 'import %s; %s'", package, works_on_the_gpu).status != 0)
        SKIP_BECAUSE("there is no python3 with %s for this GPU", heading);
    if (shell("test -z \"$SANITIZERS\"").status != 0) SKIP_BECAUSE("Python cannot load a sanitized library");
    tune_spec(source_path("specs/own/saxpy.yaml"), "--max-evals 2 --shared saxpy.so");
    copy_documented_python("Loading");
    copy_documented_python(heading);
    result ran = shell("PYTHONPATH=.${PYTHONPATH:+:$PYTHONPATH} python3 '%s' %s",
                       source_path("tests/gpu/clients/from_python.py"), package);
    assert_string_equal(assert_status(ran, 0).out, "3.0\n");
}

static void pytorch_calls_on_its_current_stream_and_in_a_graph(void **state) {
    (void)state;
    call_from("torch", "PyTorch", "torch.ones(1, device=\"cuda\")");
}

static void cupy_calls_on_its_current_stream(void **state) {
    (void)state;
    call_from("cupy", "CuPy", "cupy.ones(1)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(pytorch_calls_on_its_current_stream_and_in_a_graph),
        TEST(cupy_calls_on_its_current_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
