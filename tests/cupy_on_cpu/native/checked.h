// Arrays that check their indices. They take the place of the plain ones in transpiled kernels.
#pragma once

template <class T>
inline T& element(T* values, long size, long index) {
  if (index < 0 || index >= size) stop_for_index(index, size);
  return values[index];
}

// The layout of a contiguous CArray with one axis.
template <class T>
struct DeviceArray {
  T* values;
  ptrdiff_t size, shape, stride;
  T& operator[](long index) const { return element(values, size, index); }
};

template <class T>
struct SharedView {
  T* values;
  long size;
  T& operator[](long index) const { return element(values, size, index); }
};

// Each block finds it full of rubbish, as it would on a card.
template <class T, long size>
struct SharedArray {
  T values[size];
  long last_block;

  operator SharedView<T>() {
    if (last_block != blocks_begun) memset(values, RUBBISH, sizeof values);
    last_block = blocks_begun;
    return {values, size};
  }
};
