# The launch of wgmma.cu. With STAGED, results go through SLOTS buffers of shared memory for each warp.
use: [parts/split_k, parts/wgmma]
source: wgmma.cu
derive:
  summing_bytes: SPLIT * sum_bytes * ranges * batch * M * N + handed_over + handed_over / 16
  stored_bytes: "SPLIT ? sum_bytes : out_bytes"
  SLOTS: "STAGED ? min(cdiv(WIDE * stored_bytes, 128), (room - ring) / (8192 * CONSUMERS)) : 0"
  EXTRA_BYTES: 8192 * CONSUMERS * SLOTS
  cluster: CLUSTER_M * CLUSTER_N
  resident: max(RESIDENT, min(shared_per_sm / (SHARED + 1024), 512 / (CONSUMERS + 1) / (held + 56)))
  workers: max(sms * resident / cluster, 1)
  places: sms * resident
  even_enough: 92

  # For the cost. A cluster lies within one group of SMs, and groups of four leave some SMs over.
  load: "cdiv((STREAM_K ? streams_of_k : shares) * cluster, cluster == 4 ? sms * 15 / 16 + 1 : sms)"
  # Groups that take turns hide the writing of all tiles but the last.
  written: "ALTERNATE ? 1 : STREAM_K * cdiv(tiles, workers) + (1 - STREAM_K) * load"
  writing: "written * BM * BN * stored_bytes * (3 + ALTERNATE) / (ALIGNED ? 150 : 10 + 30 * STAGED)"
  # For a spec's constraints.
  l2_gain: "(a_pitch | b_pitch) * in_bytes % 32 == 0 ? 5 : 2"
  traffic: max(streaming, load * sms * steps * 128 * (min(BM, M) / CLUSTER_N + BN / CLUSTER_M) / (l2_gain * bandwidth))
constraints:
  - not STAGED or SLOTS >= 1
tensor_maps:
  c_map:
    buffer: "SPLIT ? partials : C"
    element: "STAGED and ALIGNED ? stored_bytes : 0"
    swizzle: 128
    sizes: [N, M, ranges * batch]
    strides: ["(SPLIT ? N : ldc) * stored_bytes", "(SPLIT ? M * N : stride_c) * stored_bytes"]
    box: [128 / stored_bytes, 16]
launch:
  entry: matmul_wgmma
  early: STREAM_K or not lies_unevenly
  args: [repacked, splitting, a_map, a_edge_map, b_map, c_map]
  grid: "(STREAM_K ? streams_of_k : min(shares, workers)) * cluster"
  block: THREADS
  shared: SHARED
cost: starting + main_loop + writing + (cluster - 1) * 140 + cluster / 4 * arithmetic / 8 + summing + repacking
