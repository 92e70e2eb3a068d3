/* One dialect for OpenCL C 1.2 and CUDA. Every program is, in this order: its defines, this file,
 * image/arithmetic.h, launch.h, call.h, its point operations, pixels.h and the family's file.
 * An #include "gpu/kernels/NAME" in that file is replaced by the text, once.
 *
 * Write plain C99 without compound literals or designated initializers. Pointers to device memory
 * are TL_GLOBAL, and those to shared memory TL_LOCAL. Always defined: TL_CUDA (0 or 1), TL_PTX,
 * TL_INTEGER_DOT, TL_MESA and TL_IS_GPU as in tl_gpu_facts, and TL_THREADS. */

#if TL_CUDA

typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;

#define TL_FUNCTION static __device__ __forceinline__
#define TL_MEMBER
#define TL_GLOBAL
#define TL_LOCAL
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")

#define tl_barrier() __syncthreads()
/* The same where a group's threads pass words through device memory. */
#define tl_global_barrier() __syncthreads()
/* Between a thread's accesses to the same shared bytes as different types. */
#define tl_order_own_accesses() asm volatile("" ::: "memory")
/* Reads memory that no other thread of this launch writes. __ldg could be moved to before
 * tl_await_earlier_kernels. */
#if TL_STARTS_EARLY
#define tl_read(pointer) (*(pointer))
#else
#define tl_read(pointer) __ldg(pointer)
#endif
#define tl_fma(a, b, c) __fmaf_rn(a, b, c)
#define tl_divide(a, b) __fdiv_rn(a, b)
#define tl_rint(value) rintf(value)
#define tl_bits_of(value) __float_as_uint(value)
#define tl_float_of(bits) __uint_as_float(bits)
#define tl_multiply_high(a, b) __umulhi(a, b)
#define tl_leading_zeros(word) __clz(word)
/* On 32-bit words, in device or shared memory. */
#define tl_atomic_add(pointer, value) atomicAdd(pointer, value)
#define tl_atomic_min(pointer, value) atomicMin(pointer, value)
#define tl_atomic_max(pointer, value) atomicMax(pointer, value)

#else

#pragma OPENCL FP_CONTRACT OFF

/* Macros, because some compilers declare these names themselves. */
#define int8_t char
#define uint8_t uchar
#define int16_t short
#define uint16_t ushort
#define int32_t int
#define uint32_t uint
#define int64_t long
#define uint64_t ulong

/* Mesa's optimizer does not count the copy of a whole struct as a read. So in an unrolled
 * `run[i] = f(...)` it drops f's stores to its result, as dead, for every i but the last. Volatile
 * stores stay. Write to a struct's array through a pointer only if that is TL_MEMBER, and give one
 * no initializer but zeros. */
#if TL_MESA
#define struct volatile struct
#define TL_MEMBER volatile
#else
#define TL_MEMBER
#endif

#define TL_FUNCTION static inline __attribute__((always_inline))
#define TL_GLOBAL __global
#define TL_LOCAL __local

/* Hints on nested loops can become SPIR-V that Mesa aborts on. It unrolls short loops by itself. */
#if TL_MESA
#define UNROLL
#define NO_UNROLL
#else
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#endif

#define tl_barrier() barrier(CLK_LOCAL_MEM_FENCE)
#define tl_global_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define tl_order_own_accesses() mem_fence(CLK_LOCAL_MEM_FENCE)
#define tl_read(pointer) (*(pointer))
#define tl_rint(value) rint((float)(value))
#define tl_bits_of(value) as_uint((float)(value))
#define tl_float_of(bits) as_float((uint)(bits))
#define tl_multiply_high(a, b) mul_hi((uint)(a), (uint)(b))
#define tl_leading_zeros(word) ((int)clz((uint)(word)))
#define tl_atomic_add(pointer, value) atomic_add(pointer, value)
#define tl_atomic_min(pointer, value) atomic_min(pointer, value)
#define tl_atomic_max(pointer, value) atomic_max(pointer, value)
#define make_uint2(x, y) ((uint2)(x, y))
#define make_uint4(x, y, z, w) ((uint4)(x, y, z, w))

/* Mesa's fma does not add a zero, so a product of -0 would keep its sign. */
TL_FUNCTION float tl_fma(float a, float b, float c) {
    return TL_MESA && c == 0.0f ? a * b + c : fma(a, b, c);
}

#if TL_EXACT_DIVIDE
#define tl_divide(a, b) ((float)(a) / (float)(b))
#else
/* Correct rounding is optional in OpenCL, so divide the significands as integers. Zeros, denormals,
 * infinities and NaN are left to the device. */
TL_FUNCTION float tl_divide(float a, float b) {
    const uint top = as_uint(a), bottom = as_uint(b);
    const int top_exponent = top >> 23 & 0xFF, bottom_exponent = bottom >> 23 & 0xFF;
    if (top_exponent % 255 == 0 || bottom_exponent % 255 == 0)
        return a / b;
    const ulong dividend = (top & 0x7FFFFF) | 0x800000, divisor = (bottom & 0x7FFFFF) | 0x800000;
    const int is_small = dividend < divisor;
    const int exponent = top_exponent - bottom_exponent + 127 - is_small;
    if (exponent < 1)
        return a / b;
    /* A quotient of two floats never lies halfway between two. */
    const uint rounded = (uint)(((dividend << (24 + is_small)) / divisor + 1) >> 1);
    const uint magnitude = exponent > 254 ? 0x7F800000u : ((uint)(exponent - 1) << 23) + rounded;
    return as_float(((top ^ bottom) & 0x80000000u) | magnitude);
}
#endif

#endif

/* A GPU needs these loops unrolled, to keep arrays in registers. A processor gains too little for
 * the time that it takes to compile. */
#if TL_IS_GPU
#define GPU_UNROLL UNROLL
#else
#define GPU_UNROLL NO_UNROLL
#endif

/* A kernel that `starts_early` may read only its tables before this, and write nothing. It lets the
 * next kernel start early in turn. */
TL_FUNCTION void tl_await_earlier_kernels(void) {
#if TL_CUDA && TL_PTX >= 90 && __CUDA_ARCH__ >= 900 /* an old NVRTC aims lower than the device */
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

/* Of two signed numbers that fit 24 bits, which AMD's GPUs multiply faster. */
TL_FUNCTION uint32_t tl_short_product(uint32_t a, uint32_t b) {
#ifdef __AMDGCN__
    return mul24((int)a, (int)b);
#else
    return a * b;
#endif
}

/* uint2 and uint4 have .x .y .z .w, and are made by make_uint2 and make_uint4. min and max take
 * two integers of one type. */

TL_FUNCTION int32_t tl_clamp(int32_t value, int32_t low, int32_t high) {
    return min(max(value, low), high);
}

/* Each of the selector's low four nibbles picks a byte: 0 to 3 of `low`, 4 to 7 of `high`. */
TL_FUNCTION uint32_t tl_permute(uint32_t low, uint32_t high, uint32_t selector) {
#if TL_CUDA
    return __byte_perm(low, high, selector);
#elif TL_PTX
    uint32_t bytes;
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(bytes) : "r"(low), "r"(high), "r"(selector));
    return bytes;
#else
    uint32_t bytes = 0;
    UNROLL
    for (int i = 0; i < 4; i++) {
        const uint32_t place = selector >> (4 * i);
        bytes |= ((place & 4 ? high : low) >> (8 * (place & 3)) & 0xFF) << (8 * i);
    }
    return bytes;
#endif
}

/* The 32 bits of high:low that start at bit `shift`, from 0 to 31. */
TL_FUNCTION uint32_t tl_funnel(uint32_t low, uint32_t high, uint32_t shift) {
#if TL_CUDA
    return __funnelshift_r(low, high, shift);
#elif TL_PTX
    uint32_t bits;
    asm("shf.r.wrap.b32 %0, %1, %2, %3;" : "=r"(bits) : "r"(low), "r"(high), "r"(shift));
    return bits;
#else
    return (uint32_t)(((uint64_t)high << 32 | low) >> shift);
#endif
}

/* The top 32 bits of high:low, once it is moved left by `shift` modulo 32. */
TL_FUNCTION uint32_t tl_funnel_left(uint32_t high, uint32_t low, uint32_t shift) {
#if TL_CUDA
    return __funnelshift_l(low, high, shift);
#elif TL_PTX
    uint32_t bits;
    asm("shf.l.wrap.b32 %0, %1, %2, %3;" : "=r"(bits) : "r"(low), "r"(high), "r"(shift));
    return bits;
#else
    return (uint32_t)(((uint64_t)high << 32 | low) << shift % 32 >> 32);
#endif
}
