"""Writes the archives of this folder and, beside each, what torch itself says of it.

    python make.py FOLDER [NAME...]

It needs torch, and transformers for `llama` and `bert`. A file is named after its model and torch's version.
"""

import collections
import json
import re
import sys
import zipfile
from pathlib import Path

import torch
from torch import nn
from torch.export import Dim
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode


class Residual(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.conv = nn.Conv2d(width, width, 3, padding=1, groups=2, bias=False)
        self.norm = nn.BatchNorm2d(width)
        self.relu = nn.ReLU(inplace=True)

    def forward(self, x):
        y = self.relu(self.norm(self.conv(x)))
        y += x
        return self.relu(y)


class Convnet(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3, 2, 1), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2))
        self.blocks = nn.Sequential(Residual(8), Residual(8), Residual(8))
        self.up = nn.ConvTranspose2d(8, 4, 2, 2)
        self.fc = nn.Linear(4, 10)

    def forward(self, image):
        x = self.up(self.blocks(self.stem(image)))
        return self.fc(functional.adaptive_avg_pool2d(x, 1).flatten(1))


class Products(nn.Module):
    def __init__(self):
        super().__init__()
        self.w = nn.Parameter(torch.randn(6, 4))
        self.line = nn.Conv1d(5, 2, 3, dilation=2)

    def forward(self, x):
        y = x @ self.w
        scores = torch.einsum("bik,bjk->bij", y, y)
        z = torch.baddbmm(y, scores, y) + torch.bmm(scores, y)
        flat = torch.addmm(self.w[0], x.flatten(0, 1), self.w)
        chain = torch.einsum("bik,kl,bjl->bij", x, self.w, y)
        return z, flat, chain, self.line(x), torch.tensordot(x, self.w, 1), torch.cat([x, y], -1)


class State(nn.Module):
    """Keyword arguments, mutations, a constant, and weights that are tied, strided or share a storage."""

    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(50, 8)
        self.head = nn.Linear(8, 50, bias=False)
        self.head.weight = self.embed.weight
        self.turned = nn.Parameter(torch.arange(512.0).view(64, 8).t())
        self.half_width = nn.Parameter(torch.arange(8.0).bfloat16())
        whole = torch.arange(24.0)
        self.register_buffer("first", whole[:8])
        self.register_buffer("stepped", whole[8::2])
        self.register_buffer("calls", torch.zeros(1))
        self.register_buffer("scratch", torch.full((8,), 2.0), persistent=False)
        self.plain = torch.full((8,), 3.0)

    def forward(self, tokens, total, *, scale, shift=0.5):
        self.calls.add_(1)
        x = self.embed(tokens) * scale + shift + self.first + self.stepped + self.scratch + self.plain
        total.add_(x.sum())
        top = (x @ self.turned).topk(2)
        return {"logits": self.head(x * self.half_width), "top": top.values, "none": None}


class Control(nn.Module):
    def __init__(self):
        super().__init__()
        self.yes = nn.Linear(4, 4)
        self.step = nn.Linear(4, 4)

    def forward(self, x):
        from torch._higher_order_ops import while_loop

        x = torch.cond(x.sum() > 0, lambda x: self.yes(x), lambda x: x.cos(), (x,))
        start = torch.zeros((), dtype=torch.int64)
        return while_loop(lambda i, x: i < 3, lambda i, x: (i + 1, self.step(x).tanh()), (start, x))[1]


class Wrapped(nn.Module):
    def __init__(self):
        super().__init__()
        self.frozen = nn.Linear(4, 4)
        self.low = nn.Linear(4, 4)

    def forward(self, x):
        with torch.no_grad():
            x = self.frozen(x).relu()
        with torch.autocast("cpu", torch.bfloat16):
            return self.low(x).sigmoid()


class Mapped(nn.Module):
    def __init__(self):
        super().__init__()
        self.w = nn.Parameter(torch.randn(4, 4))

    def forward(self, xs):
        from torch._higher_order_ops.map import map as each
        from torch._higher_order_ops.scan import scan

        ys = each(lambda x, w: (x @ w).sin(), xs, self.w)
        return scan(lambda held, y: (held @ self.w + y, y.cos()), torch.zeros(3, 4), ys)


class Sizes(nn.Module):
    def forward(self, x, y):
        kept = x[x > 0]
        return kept * 2, torch.cat([x.flatten(), y])[1:], y.view(-1, 2)


class Resized(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 16, 3, 2).to(memory_format=torch.channels_last)

    def forward(self, x):
        x = functional.interpolate(
            functional.max_pool2d(self.conv(x), 3, 2, ceil_mode=True), scale_factor=2.0
        )
        return functional.interpolate(x, scale_factor=1.5, mode="bilinear")


def llama():
    import transformers as t

    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 4, "num_attention_heads": 4}
    config = t.LlamaConfig(vocab_size=100, num_key_value_heads=2, use_cache=False, **sizes)
    return language_model(t.LlamaForCausalLM(config))


def bert():
    import transformers as t

    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 4, "num_attention_heads": 4}
    return language_model(t.BertModel(t.BertConfig(vocab_size=100, **sizes)))


def language_model(model):
    ids = torch.ones(2, 7, dtype=torch.int64)
    free = {0: Dim.DYNAMIC, 1: Dim.DYNAMIC}
    inputs = {"input_ids": ids, "attention_mask": ids.clone()}
    return model, (), inputs, dict.fromkeys(inputs, free)


def convnet():
    free = {0: Dim("batch", max=64), 2: 4 * Dim("h", min=2, max=64)}
    return Convnet(), (torch.randn(2, 3, 16, 16),), {}, {"image": free}


def sizes():
    n = Dim("n", min=3, max=100)
    return Sizes(), (torch.randn(5, 3), torch.randn(10)), {}, {"x": {0: n}, "y": {0: 2 * n}}


def state():
    arguments = (torch.ones(2, 3, dtype=torch.int64), torch.zeros(1))
    return State(), arguments, {"scale": torch.ones(8), "shift": 0.25}, None


MODELS = {
    "convnet": convnet,
    "products": lambda: (Products(), (torch.randn(2, 5, 6),), {}, {"x": {0: Dim("batch")}}),
    "state": state,
    "control": lambda: (Control(), (torch.randn(3, 4),), {}, {"x": {0: Dim("rows")}}),
    "wrapped": lambda: (Wrapped(), (torch.randn(3, 4),), {}, None),
    "mapped": lambda: (Mapped(), (torch.randn(5, 3, 4),), {}, None),
    "resized": lambda: (Resized(), (torch.randn(2, 3, 33, 35),), {}, {"x": {2: Dim.AUTO, 3: Dim.AUTO}}),
    "sizes": sizes,
    "llama": llama,
    "bert": bert,
}


class Run(torch.fx.Interpreter):
    """Notes the shape and the FLOPs of each node of the main graph."""

    def __init__(self, module):
        super().__init__(module)
        self.shapes, self.flops = {}, {}

    def run_node(self, node):
        if not str(node.target).startswith("aten."):
            return super().run_node(node)
        with FlopCounterMode(display=False) as counter:
            result = super().run_node(node)
        if isinstance(result, torch.Tensor):
            self.shapes[node.name] = list(result.shape)
        if counter.get_total_flops():
            self.flops[node.name] = counter.get_total_flops()
        return result


def answers(model, program, args, kwargs):
    modules = [m for m in program.graph_module.modules() if isinstance(m, torch.fx.GraphModule)]
    targets = [str(node.target) for module in modules for node in module.graph.nodes]
    stored = {**program.constants, **program.state_dict}
    weights = {name: tensor.detach().flatten().double().tolist() for name, tensor in stored.items()}
    given = iter([*args, *kwargs.values()])
    specs = program.graph_signature.input_specs
    inputs = [stored[spec.target] if spec.target else next(given) for spec in specs]
    run = Run(program.graph_module)
    # The counter misses the CPU's fused attention.
    with torch.no_grad(), sdpa_kernel(SDPBackend.MATH):
        run.run(*inputs, enable_io_processing=False)
    users = [(spec.arg.name, x) for spec, x in zip(specs, inputs, strict=True) if not spec.target]
    return {
        "ops": collections.Counter(target for target in targets if target.startswith("aten.")),
        "inputs": {name: list(x.shape) for name, x in users if isinstance(x, torch.Tensor)},
        "shapes": run.shapes,
        "flops": run.flops,
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
        # The first values, and a sum that depends on the order of all.
        "weights": {name: [v[:4], sum(n * x for n, x in enumerate(v, 1))] for name, v in weights.items()},
    }


def without_local_paths(path):
    """Also compresses the graph, which torch reads as well."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            is_json = name.endswith(".json")
            if is_json:
                data = data.replace(str(Path(__file__).resolve().parent).encode(), b"/home/user/project")
                data = re.sub(rb'/[^" ]*/site-packages/', b"/home/user/venv/site-packages/", data)
            archive.writestr(
                zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED if is_json else zipfile.ZIP_STORED
            )


def make(folder, name):
    """A name that ends in `_core` is the model after `run_decompositions`."""
    torch.manual_seed(0)
    model, args, kwargs, free = MODELS[name.removesuffix("_core")]()
    program = torch.export.export(model.eval(), args, kwargs, dynamic_shapes=free)
    program = program.run_decompositions() if name.endswith("_core") else program
    stem = "_".join([name, *torch.__version__.split(".")[:2]])
    torch.export.save(program, folder / f"{stem}.pt2")
    without_local_paths(folder / f"{stem}.pt2")
    (folder / f"{stem}.json").write_text(json.dumps(answers(model, program, args, kwargs)) + "\n")


if __name__ == "__main__":
    for wanted in sys.argv[2:] or MODELS:
        make(Path(sys.argv[1]), wanted)
