"""What the solvers' peers share."""

import statistics
import timeit


def seconds(case, wait=lambda: None, repeat=5):
    def run():
        case()
        wait()

    run()
    return statistics.median(timeit.repeat(run, number=1, repeat=repeat))


def poisson(g):
    import scipy.sparse

    line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(g, g))
    return scipy.sparse.kronsum(line, line).tocsr()


def captured(work):
    """Gives the replay of PyTorch's graph of the work."""
    import torch

    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    return graph.replay
