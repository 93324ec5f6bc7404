channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - numba=0.68
  # Numba picks TBB when it is there. It launches faster than GNU OpenMP, and suffers far less on a busy machine.
  - tbb
  # The CPU build, which does not bring the CUDA toolkit with it.
  - warp-lang=1.17=cpu*
