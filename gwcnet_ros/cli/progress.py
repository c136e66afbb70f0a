"""Shows how an engine build is going."""

from concurrent.futures import ThreadPoolExecutor, wait

from tqdm import tqdm

from gwcnet_ros.stereo.matcher import StereoMatcher


def prepare_with_progress(matcher: StereoMatcher, size: tuple[int, int]) -> None:
    """The work runs in a thread, since Python handles no Ctrl-C while it is inside the builder."""
    with (
        ThreadPoolExecutor(1) as pool,
        tqdm(bar_format="[{elapsed}] {desc}", leave=False, delay=2, mininterval=1) as line,
    ):
        work = pool.submit(matcher.prepare, size[1], size[0])
        try:
            while wait([work], timeout=0.2).not_done:
                line.set_description_str(matcher.backend.progress or matcher.backend.activity, refresh=False)
                line.update()
        except KeyboardInterrupt:
            matcher.backend.interrupt()
            raise
        work.result()
