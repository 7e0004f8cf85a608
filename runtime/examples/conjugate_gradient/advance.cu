// One step of conjugate gradient, given q = A p. It leaves the new r.r in *residual.
//
// Tiling: a single block, so that the dot products need only barriers and their results stay in registers. A thread
// has the same elements in every pass, and loads ITEMS of them before it stores any.
// Limit: one SM does all the work. That suits a dense matrix, whose product takes n times as much.

// Every thread gets the block's totals. `parts` has a place for each warp, and serves one call.
__device__ float2 block_total(float2 own, float2 *parts) {
    auto warp_total = [](float2 sum) {
        for (int distance = 16; distance > 0; distance /= 2) {
            sum.x += __shfl_xor_sync(~0u, sum.x, distance);
            sum.y += __shfl_xor_sync(~0u, sum.y, distance);
        }
        return sum;
    };
    int lane = threadIdx.x % 32;
    own = warp_total(own);
    if (lane == 0) parts[threadIdx.x / 32] = own;
    __syncthreads();
    return warp_total(lane < THREADS / 32 ? parts[lane] : float2{0, 0});
}

// A thread's ITEMS elements of a vector, from `first` on. Those past the end are 0.
struct Items {
    float at[ITEMS];

    __device__ Items(const float *vector, long long first, long long n) {
        for (int i = 0; i < ITEMS; i++) at[i] = first + i * THREADS < n ? vector[first + i * THREADS] : 0;
    }
    __device__ void add(float factor, const Items &other) {
        for (int i = 0; i < ITEMS; i++) at[i] += factor * other.at[i];
    }
    __device__ float dot(const Items &other) const {
        float sum = 0;
        for (int i = 0; i < ITEMS; i++) sum += at[i] * other.at[i];
        return sum;
    }
    __device__ void store(float *vector, long long first, long long n) const {
        for (int i = 0; i < ITEMS; i++)
            if (first + i * THREADS < n) vector[first + i * THREADS] = at[i];
    }
};

// A graph may run on after the residual has vanished, and must then leave x alone.
template <class T> __device__ T ratio(T above, T below) { return below > 0 ? above / below : 0; }

__global__ void __launch_bounds__(THREADS)
    advance(long long n, const float *q, float *p, float *r, float *x, float *residual) {
    __shared__ float2 parts[2][THREADS / 32];
    float2 own = {0, 0};
    for (long long first = threadIdx.x; first < n; first += THREADS * ITEMS) {
        Items ps(p, first, n), qs(q, first, n), rs(r, first, n);
        own.x += rs.dot(rs);
        own.y += ps.dot(qs);
    }
    float2 before = block_total(own, parts[0]);
    float alpha = ratio(before.x, before.y);

    own = {0, 0};
    for (long long first = threadIdx.x; first < n; first += THREADS * ITEMS) {
        Items qs(q, first, n), rs(r, first, n);
        rs.add(-alpha, qs);
        rs.store(r, first, n);
        own.x += rs.dot(rs);
    }
    float after = block_total(own, parts[1]).x, beta = ratio(after, before.x);

    for (long long first = threadIdx.x; first < n; first += THREADS * ITEMS) {
        Items ps(p, first, n), rs(r, first, n), xs(x, first, n);
        xs.add(alpha, ps);
        rs.add(beta, ps);
        xs.store(x, first, n);
        rs.store(p, first, n);
    }
    if (threadIdx.x == 0) *residual = after;
}

__global__ void advance_plain(long long n, const float *q, float *p, float *r, float *x, float *residual) {
    double before = 0, curvature = 0, after = 0;
    for (long long i = 0; i < n; i++) {
        before += double(r[i]) * r[i];
        curvature += double(p[i]) * q[i];
    }
    double alpha = ratio(before, curvature);
    for (long long i = 0; i < n; i++) {
        x[i] += alpha * p[i];
        r[i] -= alpha * q[i];
        after += double(r[i]) * r[i];
    }
    double beta = ratio(after, before);
    for (long long i = 0; i < n; i++) p[i] = r[i] + beta * p[i];
    *residual = after;
}
