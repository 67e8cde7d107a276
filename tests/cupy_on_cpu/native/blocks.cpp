// Runs a kernel on one core, a block at a time.
//
// Each thread of a block has a stack of its own, and runs alone until it ends or must wait for the
// others. So a thread that lacks a barrier always gets ahead, and its result is always wrong.
#include "blocks.h"

#include <stdint.h>
#include <stdio.h>
#include <ucontext.h>
#include <xmmintrin.h>

dim3 threadIdx, blockIdx, blockDim, gridDim;
long blocks_begun;
unsigned long long offers[MOST_THREADS];

namespace {

enum { STACK_BYTES = 32768 + 64, FLUSH_SUBNORMALS = 0x8040 };

// Somewhere to resume. These jumps are many times quicker than swapcontext.
using Place = void* [5];

__attribute__((noinline, noreturn)) void resume(Place place) { __builtin_longjmp(place, 1); }

__attribute__((noinline)) void pause_and_resume(Place here, Place there) {
  if (!__builtin_setjmp(here)) resume(there);
}

// As on a card, it does not wait for threads that have ended.
struct Barrier {
  int running, waiting;
  long openings;
};

struct Thread {
  Place place;
  bool ended;
  alignas(64) char stack[STACK_BYTES];
} threads[MOST_THREADS];

int threads_made;
Place scheduler, launcher;
Barrier block, warps[MOST_THREADS / WARP];
void (*kernel)(void**);
void** arguments;
char fault[100];

void give_way() { pause_and_resume(threads[threadIdx.x].place, scheduler); }

void wait_at(Barrier& barrier) {
  long openings = barrier.openings;
  for (barrier.waiting++; barrier.openings == openings; give_way())
    if (barrier.waiting >= barrier.running) barrier = {barrier.running, 0, openings + 1};
}

void thread_body() {
  for (;;) {
    kernel(arguments);
    threads[threadIdx.x].ended = true;
    block.running--;
    warps[threadIdx.x / WARP].running--;
    give_way();
  }
}

// A new thread starts at once. After that it is resumed, for block after block.
__attribute__((noinline)) void start_thread(Thread& thread) {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {thread.stack, 0, STACK_BYTES};
  makecontext(&context, [] { give_way(), thread_body(); }, 0);
  if (!__builtin_setjmp(scheduler)) setcontext(&context);
}

void run_block_with_barriers() {
  int size = blockDim.x;
  for (; threads_made < size; threads_made++) start_thread(threads[threadIdx.x = threads_made]);
  block = {size};
  for (Barrier& warp : warps) warp = {};
  for (int k = 0; k < size; k++) threads[k].ended = false, warps[k / WARP].running++;

  // Some races show only when early threads go first, and others when late ones do.
  bool backwards = (blockIdx.x + blockIdx.y + blockIdx.z) % 2 == 0;
  while (block.running)
    for (int k = 0; k < size; k++) {
      threadIdx.x = backwards ? size - 1 - k : k;
      if (!threads[threadIdx.x].ended) pause_and_resume(scheduler, threads[threadIdx.x].place);
    }
}

__attribute__((noinline)) void run_grid(bool has_barriers) {
  for (blockIdx.z = 0; blockIdx.z < gridDim.z; blockIdx.z++)
    for (blockIdx.y = 0; blockIdx.y < gridDim.y; blockIdx.y++)
      for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++) {
        blocks_begun++;
        if (has_barriers) run_block_with_barriers();
        else for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++) kernel(arguments);
      }
}

}  // namespace

extern "C" {

void wait_for_block() { wait_at(block); }
void wait_for_warp() { wait_at(warps[threadIdx.x / WARP]); }

void stop_for_index(long index, long size) {
  snprintf(fault, sizeof fault, "thread %u used index %ld of %ld", threadIdx.x, index, size);
  threads_made = 0;  // they were stopped halfway, so they must be made afresh
  resume(launcher);
}

// It returns what went wrong, or an empty text.
const char* run_kernel(void (*entry)(void**), void** values, unsigned x, unsigned y, unsigned z,
                       unsigned size, bool has_barriers, bool flush_subnormals) {
  unsigned mode = _mm_getcsr();
  if (flush_subnormals) _mm_setcsr(mode | FLUSH_SUBNORMALS);
  kernel = entry, arguments = values, gridDim = {x, y, z}, blockDim = {size, 1, 1}, fault[0] = 0;
  if (!__builtin_setjmp(launcher)) run_grid(has_barriers);
  _mm_setcsr(mode);
  return fault;
}

// A ctypes callback cannot raise. These call Python in a way that lets a kernel's fault through.
void* PyObject_CallFunction(void* function, const char* format, ...);
void *stream_waiter, *device_waiter;
void* streamSynchronize(intptr_t stream) { return PyObject_CallFunction(stream_waiter, "n", stream); }
void* deviceSynchronize() { return PyObject_CallFunction(device_waiter, nullptr); }
}
