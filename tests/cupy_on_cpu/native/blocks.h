// What a running kernel sees of blocks.cpp.
#pragma once

enum { WARP = 32, MOST_THREADS = 1024, RUBBISH = 0x63 };

struct dim3 { unsigned x, y, z; };

extern "C" {
extern dim3 threadIdx, blockIdx, blockDim, gridDim;
extern long blocks_begun;
extern unsigned long long offers[MOST_THREADS];  // what each thread puts into a shuffle

void wait_for_block();
void wait_for_warp();
[[noreturn]] void stop_for_index(long index, long size);
}
