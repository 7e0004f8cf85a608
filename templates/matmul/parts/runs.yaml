# `math: split` promises the accuracy of a product that divides K, whichever kernel serves the call. So on the CUDA cores,
# a thread adds a long sum in runs of 6 sqrt(K) terms, which is near the most accurate length from K = 100 to 100,000.
# The runs cost time, so they have a kernel of their own, and a short sum takes the very kernel of `math: ieee`.
#
# The strategy derives `thread_terms`, the most terms that one thread adds.
derive:
  in_runs: halved and thread_terms > 64 and thread_terms > 36 * K / thread_terms
