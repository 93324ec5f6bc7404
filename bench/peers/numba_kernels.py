"""Numba's versions of the kernels, each the fastest of the forms that were tried.

They keep the algorithm, and use whatever helps LLVM's vectoriser: row slices and unsigned indices (which need no test
for a negative index), interchanged and blocked loops, peeled edges, and private copies of shared counters.
"""

import numba_applied
import numba_data
import numba_media
import numba_science
import numba_suite
import numba_wider
from numba_support import bind, settings as describe

KERNELS = numba_suite.KERNELS | numba_wider.KERNELS | numba_applied.KERNELS
KERNELS |= numba_science.KERNELS | numba_media.KERNELS | numba_data.KERNELS

__all__ = ["KERNELS", "bind", "describe"]
