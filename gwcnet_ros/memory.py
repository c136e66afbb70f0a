"""Tunes the allocator, in the processes that are ours."""

import ctypes

M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_THRESHOLD = -1, -2, -3
LARGEST_POOLED_BYTES = 32 << 20  # glibc allows no more


def keep_freed_memory() -> None:
    """Otherwise each frame's arrays go back to the system, and faulting them in again takes a fifth of the frame."""
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_MMAP_THRESHOLD, LARGEST_POOLED_BYTES)
    mallopt(M_TRIM_THRESHOLD, 1 << 30)
    mallopt(M_TOP_PAD, 2 * LARGEST_POOLED_BYTES)  # or a thread's further heaps are dropped whenever they are empty
