from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from safetensors.torch import load_file
from seeded import DATA

from dfi_omnistereo_ros.backends.export import export
from dfi_omnistereo_ros.backends.probe import probe_pair
from dfi_omnistereo_ros.model.families import SIZES, new_network
from dfi_omnistereo_ros.model.loading import checkpoint
from dfi_omnistereo_ros.model.loading.presets import WEIGHTS, load_network

HEIGHT = 128
WIDTH = 128
# Of those that TensorRT 10 supports (onnx-tensorrt, docs/operators.md), the ones that a network may want.
TENSORRT_OPERATORS = set(
    """Abs Add And ArgMax AveragePool Cast CastLike Clip Concat Constant ConstantOfShape Conv ConvTranspose Cos
    DepthToSpace Div Equal Erf Exp Expand Floor Gather GatherElements GatherND Gemm Greater GreaterOrEqual Identity
    InstanceNormalization IsNaN LayerNormalization LeakyRelu Less LessOrEqual Log MatMul Max MaxPool Min Mod Mul Neg Not
    Or Pad Pow Range Reciprocal ReduceL2 ReduceMax ReduceMean ReduceSum Relu Reshape Resize Round ScatterElements
    ScatterND Shape Sigmoid Sign Sin Slice Softmax SpaceToDepth Split Sqrt Squeeze Sub Tanh Tile Transpose Unsqueeze
    Where""".split()  # noqa: SIM905
)


@pytest.fixture(scope="module", params=["lite", "version_2", "small", "helvipad"])
def exported(request, tmp_path_factory):
    """The name, the frozen network and its graph's file. `export` itself compares the two."""
    name = request.param
    folder = tmp_path_factory.mktemp("export")
    if name == "small":
        config, conventions = SIZES["small"]
        backbone = request.getfixturevalue("backbones") / "dinov2"
        network = new_network(replace(config, backbone=str(backbone)), conventions)
        shipped = load_file(WEIGHTS / "small.safetensors")
        checkpoint.borrow(checkpoint.stored_tensors(network), shipped, name)
    elif name == "helvipad":
        network = load_network(request.getfixturevalue("authors_checkpoint"))
        del network.front.foundation.encoder.vit.encoder.layer[4:]  # the other blocks hold the same operators
        network.front.foundation.encoder.taps = [0, 1, 2, 3]
    else:
        network = load_network(DATA / "version_2.safetensors" if name == "version_2" else name)
    assert export(network, folder / "a.onnx", HEIGHT, WIDTH, 1 if name == "helvipad" else 2, (-20, 20)) < 0.005
    yield name, network, folder / "a.onnx"
    (folder / "a.onnx").unlink()


def test_tensorrt_supports_every_operator(exported):
    for node in onnx.load(exported[2]).graph.node:
        attributes = {entry.name: onnx.helper.get_attribute_value(entry) for entry in node.attribute}
        assert node.op_type in TENSORRT_OPERATORS
        assert attributes.get("reduction", b"none") == b"none"
        assert not attributes.get("antialias")


def rounded_to_float16(path):
    """The graph with every weight and every result rounded, as a runtime that is told to use float16 may do."""
    model = onnx.shape_inference.infer_shapes(onnx.load(path))
    graph = model.graph
    floats = {entry.name for entry in graph.value_info if entry.type.tensor_type.elem_type == onnx.TensorProto.FLOAT}
    for weight in graph.initializer:
        if weight.data_type == onnx.TensorProto.FLOAT:
            values = onnx.numpy_helper.to_array(weight).astype(np.float16).astype(np.float32)
            weight.CopyFrom(onnx.numpy_helper.from_array(values, weight.name))
    nodes = []
    for node in graph.node:
        nodes.append(node)
        for index, name in enumerate(node.output):
            if name in floats:
                node.output[index] = f"{name}/exact"
                nodes.append(
                    onnx.helper.make_node("Cast", [f"{name}/exact"], [f"{name}/half"], to=onnx.TensorProto.FLOAT16)
                )
                nodes.append(onnx.helper.make_node("Cast", [f"{name}/half"], [name], to=onnx.TensorProto.FLOAT))
    graph.ClearField("node")
    graph.node.extend(nodes)
    return model.SerializeToString()


def run(model, top, bottom):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    images = [image.permute(2, 0, 1)[None].float().numpy() for image in (top, bottom)]
    return session.run(["disparity", "confidence"], {"top": images[0], "bottom": images[1]})


def test_the_graph_is_safe_in_float16(exported):
    name, _, path = exported
    half = rounded_to_float16(path)
    pair = probe_pair(HEIGHT, WIDTH)
    difference = np.abs(run(half, *pair)[0] - run(path, *pair)[0])
    assert 0 < difference.mean() < (0.5 if name == "helvipad" else 0.05)  # whose weights are random
    # Black against white gives the largest squares, and a blank image the smallest divisors.
    stripes = (torch.arange(HEIGHT) // 8 % 2 * 255)[:, None, None].expand(-1, WIDTH, 3)
    for top, bottom in ((stripes, 255 - stripes), (0 * stripes, 0 * stripes + 255)):
        assert np.isfinite(run(half, top, bottom)).all()


def test_the_network_compiles_as_one_graph(exported):
    network = exported[1]
    image = torch.rand(1, 3, 64, 128) * 255
    traced = torch.compile(network, backend="eager", fullgraph=True, dynamic=False)
    expected = network(image, image.flip(2), 1).disparity
    torch.testing.assert_close(traced(image, image.flip(2), 1).disparity, expected, atol=2e-3, rtol=0)


def test_the_command_writes_a_graph_with_the_documented_inputs(cli, tmp_path):
    code, text = cli("export", "--width", 128, "--height", 64, "--iterations", 1, "--out", tmp_path / "a.onnx")
    assert code == 0 and float(text.split("within ")[1].split()[0]) < 0.005
    model = onnx.load(tmp_path / "a.onnx")
    assert [entry.name for entry in model.graph.input] == ["top", "bottom"]
    assert [entry.name for entry in model.graph.output][:2] == ["disparity", "confidence"]
    assert {entry.key: entry.value for entry in model.metadata_props}["iterations"] == "1"
