"""The operators in PyTorch's eager mode, as serve_ops.py takes them. Each uses PyTorch's own fused kernels where it has them."""

import functools

import torch
import torch.nn.functional as F

KERNELS = {}
torch.set_grad_enabled(False)


def operator(function):
    """The function gets its arrays as tensors over the same memory."""

    @functools.wraps(function)
    def on_tensors(*values):
        return function(*(torch.from_numpy(value) if hasattr(value, "dtype") else value for value in values))

    KERNELS[function.__name__] = on_tensors
    return function


def describe():
    return f"PyTorch {torch.__version__}, eager, on {torch.get_num_threads()} threads"


@operator
def matmul_2d(a, b, out, side):
    a, b, out = (one.view(side, side) for one in (a, b, out))
    return lambda: torch.mm(a, b, out=out)


@operator
def matmul_batched(a, b, out, side):
    a, b, out = (one.view(-1, side, side) for one in (a, b, out))
    return lambda: torch.bmm(a, b, out=out)


@operator
def axpy(x, y, out):
    return lambda: torch.add(y, x, alpha=0.5, out=out)


@operator
def trsm(a, b, out, side):
    a, b = (one.view(side, side) for one in (a, b))
    return lambda: torch.linalg.solve_triangular(a, b, upper=False)


@operator
def softmax_rows(x, out, width):
    x, out = x.view(-1, width), out.view(-1, width)
    return lambda: torch.softmax(x, -1, out=out)


@operator
def layer_norm(x, residual, gamma, beta, out):
    x, residual, out = (one.view(-1, len(gamma)) for one in (x, residual, out))
    return lambda: F.layer_norm(torch.add(x, residual, out=out), gamma.shape, gamma, beta)


@operator
def embedding_norm(a, of_a, b, of_b, c, of_c, gamma, beta, out):
    of_a, of_b, of_c = (table.view(-1, len(gamma)) for table in (of_a, of_b, of_c))
    return lambda: F.layer_norm(
        F.embedding(a, of_a).add_(F.embedding(b, of_b)).add_(F.embedding(c, of_c)), gamma.shape, gamma, beta
    )


@operator
def linear_norm(x, weight, bias, residual, gamma, beta, out):
    x, weight, residual = (one.view(-1, len(bias)) for one in (x, weight, residual))
    return lambda: F.layer_norm(F.gelu(F.linear(x, weight, bias)).add_(residual), gamma.shape, gamma, beta)


@operator
def attention(x, weight, bias, key_mask, out, batch, heads):
    width = len(bias) // 3
    x, weight, mask = x.view(batch, -1, width), weight.view(-1, width), key_mask.bool().view(batch, 1, 1, -1)

    def run():
        q, k, v = F.linear(x, weight, bias).view(batch, -1, 3, heads, width // heads).permute(2, 0, 3, 1, 4)
        return F.scaled_dot_product_attention(q, k, v, mask).transpose(1, 2).reshape(batch, -1, width)

    return run


@operator
def gru_cell(x, h, weight_ih, weight_hh, bias_ih, bias_hh, out, batch):
    x, h, weight_ih, weight_hh = (one.view(-1, len(h) // batch) for one in (x, h, weight_ih, weight_hh))
    return lambda: torch.gru_cell(x, h, weight_ih, weight_hh, bias_ih, bias_hh)


@operator
def lstm_cell(x, h, weight_ih, weight_hh, bias_ih, bias_hh, c, out_h, out_c, batch):
    x, h, c, weight_ih, weight_hh = (one.view(-1, len(h) // batch) for one in (x, h, c, weight_ih, weight_hh))
    return lambda: torch.lstm_cell(x, (h, c), weight_ih, weight_hh, bias_ih, bias_hh)
