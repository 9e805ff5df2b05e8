"""How the peers time a case."""

import statistics
import timeit


def seconds(case, wait=lambda: None, repeat=5):
    """The median time of a call and a wait, after a first one."""

    def run():
        case()
        wait()

    run()
    return statistics.median(timeit.repeat(run, number=1, repeat=repeat))
