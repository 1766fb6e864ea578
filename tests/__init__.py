import os

# Before torch is imported. Two test processes on two cores gain nothing from threads, and subprocesses inherit this.
os.environ["OMP_NUM_THREADS"] = "1"
