"""The `@ml` benchmarks by PyTorch's own operators. Arrays arrive as tensors."""

import torch
from torch.nn import functional as F

attend = F.scaled_dot_product_attention


def causal_attention(q, k, v):
    return attend(q, k, v, is_causal=True)


def grouped_attention(q, k, v):
    return attend(*(x.transpose(1, 2) for x in (q, k, v)), enable_gqa=True).transpose(1, 2).flatten(2)


def decode_attention(q, k, v, k_cache, v_cache, lengths):
    out = []
    for b, n in enumerate(lengths):
        k_cache[b, :, n], v_cache[b, :, n] = k[b], v[b]
        out.append(attend(q[b, :, None], k_cache[b, :, : n + 1], v_cache[b, :, : n + 1])[:, 0])
    return torch.stack(out), k_cache, v_cache


def layer_norm(x, gamma, beta, eps):
    return F.layer_norm(x, gamma.shape, gamma, beta, eps)


def rms_norm(x, residual, weight, eps):
    return F.rms_norm(x + residual, weight.shape, weight, eps), x + residual


def group_norm(x, gamma, beta, groups, eps):
    return F.group_norm(x, groups, gamma, beta, eps)


def batch_norm(x, gamma, beta, running_mean, running_var, momentum, eps):
    variance = torch.lerp(running_var, x.var((0, 2, 3), correction=0), momentum)
    return (
        F.batch_norm(x, running_mean, running_var, gamma, beta, True, momentum, eps),
        running_mean,
        variance,
    )


def swiglu(x, w_gate, w_up, w_down):
    return (F.silu(x @ w_gate) * (x @ w_up)) @ w_down


def geglu(x, w_in, b_in, w_out, b_out):
    value, gate = F.linear(x, w_in, b_in).chunk(2, -1)
    return x + F.linear(value * F.gelu(gate, approximate="tanh"), w_out, b_out)


def rotary_embedding(q, k, positions, frequencies):
    turn = torch.exp(1j * positions[..., None, None] * frequencies)
    turned = (torch.complex(*x.chunk(2, -1)) * turn for x in (q, k))
    return tuple(torch.cat([z.real, z.imag], -1) for z in turned)


def cross_entropy(logits, targets):
    loss = F.cross_entropy(logits.requires_grad_(), targets)
    return loss.detach(), torch.autograd.grad(loss, logits)[0]


def expert_routing(x, w_router, w_in, w_out, top_k):
    best, chosen = (x @ w_router).topk(top_k)
    hidden = torch.einsum("td,tkdf->tkf", x, w_in[chosen]).relu()
    return torch.einsum("tk,tkf,tkfd->td", best.softmax(1), hidden, w_out[chosen])


def selective_scan(x, delta, A, b, c, skip):
    """In closed form: token s reaches token t decayed by all the steps between them."""
    step = F.softplus(delta)
    elapsed = step.cumsum(1)
    decay = torch.exp((elapsed[:, :, None] - elapsed[:, None])[..., None] * A)
    earlier = torch.ones(x.shape[1], x.shape[1], dtype=x.dtype).tril()
    return torch.einsum("ts,btsdn,bsd,bsn,btn->btd", earlier, decay, step * x, b, c) + x * skip


def adamw(weights, gradient, m, v, step, rate, decay, max_norm):
    weights.grad = gradient
    assert torch.nn.utils.clip_grad_norm_(weights, max_norm) > max_norm
    optimiser = torch.optim.AdamW([weights], rate, (0.9, 0.95), 1e-8, decay)
    optimiser.state[weights] = {"step": torch.tensor(step - 1.0), "exp_avg": m, "exp_avg_sq": v}
    optimiser.step()
    return weights, m, v


def int8_matmul(x, x_zero, x_scale, w, w_scale, bias):
    return F.linear((x.double() - x_zero[:, None]) * x_scale[:, None], w * w_scale[:, None], bias)


def int4_matmul(x, packed, scales, zeros):
    column = torch.arange(x.shape[1])
    group = column * scales.shape[1] // len(column)
    codes = packed[:, column // 2].long() // 16 ** (column % 2) % 16
    return F.linear(x, (codes - zeros[:, group]) * scales[:, group])


def lstm(x, h, c, w_x, w_h, bias):
    layer = torch.nn.LSTM(len(w_x), len(w_h), dtype=x.dtype).requires_grad_(False)
    for parameter, value in zip(layer.parameters(), (w_x.T, w_h.T, bias, 0 * bias), strict=True):
        parameter.copy_(value)
    outputs, (_, c) = layer(x, (h[None], c[None]))
    return outputs, c[0]
