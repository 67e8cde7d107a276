// Enough of CUDA's language for g++ to compile the code that CuPy generates.
#pragma once
#include <assert.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <tuple>
#include <type_traits>
#include <utility>

#include "blocks.h"

#define __device__
#define __host__
#define __global__
#define __constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __shared__ static  // one block runs at a time

static const int warpSize = WARP;

inline void __syncthreads() { wait_for_block(); }
inline void __syncwarp(unsigned = ~0u) { wait_for_warp(); }

template <class T>
T __shfl_xor_sync(unsigned, T value, int lanes, int = WARP) {
  memcpy(&offers[threadIdx.x], &value, sizeof value);
  wait_for_warp();
  memcpy(&value, &offers[threadIdx.x ^ lanes], sizeof value);
  wait_for_warp();
  return value;
}

template <class T, class U>
T atomicAdd(T* target, U value) {
  T old = *target;
  *target = old + T(value);
  return old;
}

inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
inline int __clz(unsigned bits) { return bits ? __builtin_clz(bits) : 32; }
inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }

// As on a GPU, the min and max of floats pass over a NaN.
template <class A, class B, class T = decltype(A() + B())>
T min(A a, B b) { return T(a) < T(b) || b != b ? a : b; }
template <class A, class B, class T = decltype(A() + B())>
T max(A a, B b) { return T(a) > T(b) || b != b ? a : b; }

// CuPy's own float16 and complex need CUDA's headers. Of complex numbers we need little.
class float16 {
  _Float16 value;

 public:
  float16() {}
  float16(float wide) : value(wide) {}
  operator float() const { return value; }
};
template <class T>
struct complex {
  T re, im;
  complex(T re = 0, T im = 0) : re(re), im(im) {}
  template <class U>
  complex(complex<U> z) : re(z.re), im(z.im) {}
  T real() const { return re; }
  T imag() const { return im; }
};
template <class T>
complex<T> operator*(complex<T> a, complex<T> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
template <class T> T norm(complex<T>) { abort(); }
template <class T> complex<T> conj(complex<T> z) { return {z.re, -z.im}; }
namespace thrust { using ::complex; }

#include "cupy/carray.cuh"
#include "checked.h"

// How a kernel's library describes it to the simulator.
template <auto kernel> struct Entry;
template <class... Parameters, void (*kernel)(Parameters...)>
struct Entry<kernel> {
  static constexpr size_t sizes[] = {sizeof(Parameters)..., 0};

  static void call(void** arguments) { spread(arguments, std::index_sequence_for<Parameters...>()); }

  template <size_t... place>
  static void spread(void** arguments, std::index_sequence<place...>) {
    kernel(*(std::remove_cv_t<Parameters>*)arguments[place]...);
  }
};
