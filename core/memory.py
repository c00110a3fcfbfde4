"""A setting of the C library's allocator, for the command line's own process."""

import ctypes
import platform

TRIM_THRESHOLD, MMAP_THRESHOLD = -1, -3  # mallopt's names for them
MIB = 2**20


def keep_freed_memory() -> None:
    """glibc hands large blocks back at once, so each step would fault its tensors' pages in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(MMAP_THRESHOLD, 32 * MIB)  # the most that it allows
        libc.mallopt(TRIM_THRESHOLD, 256 * MIB)
