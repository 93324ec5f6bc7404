"""The operators in PyTorch's eager mode, for serve_gpu.py."""

import pytorch_ops
import torch

KERNELS = {}
OPERATIONS = {}
synchronize = torch.cuda.synchronize


def describe():
    return f"PyTorch {torch.__version__}, eager, on {torch.cuda.get_device_name()}"


def upload(array):
    return torch.from_numpy(array).cuda()


def download(tensor):
    return tensor.cpu().numpy()


def milliseconds(work):
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    work()
    end.record()
    end.synchronize()
    return start.elapsed_time(end)


def offer(name, bind):
    """`bind` gives the call to time. What that returns belongs in the last arguments, and is copied there only once."""

    def prepare(*tensors):
        call = bind(*tensors)
        results = call()
        results = results if isinstance(results, tuple) else (results,)
        for target, result in zip(tensors[-len(results) :], results):
            target.copy_(result.reshape(-1))
        return call, None

    KERNELS[name] = prepare


def sort_by_key(x, y, keys, values):
    def call():
        ordered, indices = torch.sort(x, stable=True)
        return ordered, y[indices]

    return call


# PyTorch has no sort that leaves out the indices.
for name in "sort", "sort_small":
    offer(name, lambda x, out: lambda: torch.sort(x).values)
for name in "scan", "scan_small":
    offer(name, lambda x, out: lambda: torch.cumsum(x, 0, out=out))
offer("sort_by_key", sort_by_key)


def layer_norm(x, residual, gamma, beta, out):
    """Its sum goes to a buffer of its own, as later calls must leave `out` as it is."""
    return pytorch_ops.layer_norm(x, residual, gamma, beta, torch.empty_like(out))


offer("layer_norm", layer_norm)
offer("embedding_norm", pytorch_ops.embedding_norm)
