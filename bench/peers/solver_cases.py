"""What the solvers' peers share."""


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
