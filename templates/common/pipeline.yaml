# What a split adds to every strategy. A knob's first value is the default's. In a cost, `kernel_ns` is the strategy's
# own estimate for the whole call, `moved` is the bytes of all buffers, and `rereads` comes from the family's `split`.
host:
  tune:
    streams: [4, 1, 2, 8]
    chunks: [8, 1, 4, 16, 32]
    memory: [copy, mapped]
  constraints:
    - streams <= chunks
    - memory == copy or chunks == 1  # there are no copies to overlap
  # The figures for the link and for a chunk are an H100's. An integrated GPU copies within its own memory, and does not
  # cache what it maps.
  cost: >-
    memory == mapped ? kernel_ns * (rereads ? 8 : 1) + (integrated ? 0 : moved / 60)
    : (kernel_ns + (integrated ? 2 * moved / bandwidth : moved / 40)) * (streams > 1 ? chunks + 1 : 2 * chunks) / (2 * chunks)
    + 20000 * chunks + 2000 * streams

# Buffers in device memory: each stream takes one chunk.
device:
  tune:
    streams: [1]
  cost: kernel_ns + 2000 * (streams - 1)
