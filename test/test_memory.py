import subprocess
import sys

FRAMES = """
import resource, threading
import numpy as np
from gwcnet_ros.memory import keep_freed_memory

def frames():
    for number in range(20):
        if number == 10:
            before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        [np.ones(1_200_000, np.uint8) for _ in range(8)]
    print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)

keep_freed_memory()
threading.Thread(target=frames).start()
"""


def test_a_workers_frames_reuse_their_pages():
    page_faults = subprocess.run([sys.executable, "-c", FRAMES], capture_output=True, check=True).stdout
    assert int(page_faults) < 100  # otherwise over 20,000
