"""Remakes the models beside it, each by its own library's exporter. They take MNIST at 14 x 14.

Needs: pip install torch onnxscript keras tensorflow-cpu tf2onnx scikit-learn skl2onnx
"""

from pathlib import Path

import numpy as np
import onnx

HERE = Path(__file__).parent
with np.load(HERE.parents[2] / "cosim/samples/mnist_sample.npz") as data:
    IMAGES = data["train_images"][:2000].reshape(-1, 14, 2, 14, 2).mean(axis=(2, 4), dtype="f") / 255
    LABELS = data["train_labels"][:2000].astype(int)


def sklearn_models():
    from skl2onnx import to_onnx
    from sklearn.linear_model import LogisticRegression
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    rows, network = IMAGES.reshape(-1, 196), MLPClassifier(8, "tanh", learning_rate_init=0.01, max_iter=20)
    for name, model in {
        "mlp": make_pipeline(StandardScaler(), network),
        "linear": LogisticRegression(),
    }.items():
        onnx.save(to_onnx(model.fit(rows, LABELS), rows[:1]), HERE / f"sklearn_{name}.onnx")


def torch_models():
    import torch
    from torch import nn
    from torch.nn import functional

    class Network(nn.Module):
        def __init__(self):
            super().__init__()
            self.first = nn.Sequential(
                nn.Conv2d(1, 4, 3, padding=1), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2)
            )
            self.second = nn.Conv2d(4, 4, 3, padding="same", groups=2, bias=False)
            self.last = nn.Sequential(
                nn.Linear(36, 12), nn.BatchNorm1d(12), nn.GELU(), nn.Dropout(0.1), nn.Linear(12, 10)
            )

        def forward(self, x):
            x = self.first((x - 0.13) / 0.3)
            x = functional.avg_pool2d(functional.relu6(x + self.second(x)), 2)
            return functional.log_softmax(self.last(x.view(x.size(0), -1)), 1)

    network, images, labels = Network(), torch.tensor(IMAGES)[:, None], torch.tensor(LABELS)
    optimiser = torch.optim.Adam(network.parameters(), 0.02)
    for step in range(100):
        optimiser.zero_grad()
        functional.nll_loss(network(images[step % 20 :: 20]), labels[step % 20 :: 20]).backward()
        optimiser.step()
    network.eval()
    torch.onnx.export(network, (images[:1],), HERE / "torch.onnx")
    model = onnx.load(HERE / "torch.onnx", load_external_data=False)
    for node in model.graph.node:
        node.ClearField("metadata_props")  # stack traces, with this machine's paths
    onnx.save(model, HERE / "torch.onnx")
    dynamic = {"input_names": ["x"], "dynamic_axes": {"x": {0: "n"}}}
    torch.onnx.export(
        network, (images[:1],), HERE / "torchscript.onnx", dynamo=False, opset_version=11, **dynamic
    )


def keras_models():
    import keras
    from keras import layers

    network = keras.Sequential(
        [
            keras.Input((14, 14, 1)),
            layers.Conv2D(4, 3, padding="same"),
            layers.BatchNormalization(momentum=0.8),
            layers.ReLU(),
            layers.MaxPooling2D(),
            layers.SeparableConv2D(6, 3, strides=2, padding="same", activation="relu"),
            layers.Flatten(),
            layers.Dense(12),
            layers.BatchNormalization(momentum=0.8),
            layers.Activation("sigmoid"),
            layers.Dense(10, activation="softmax"),
        ]
    )
    network.compile(keras.optimizers.Adam(0.02), "sparse_categorical_crossentropy")
    network.fit(IMAGES[..., None], LABELS, epochs=2, verbose=0)
    network.export(str(HERE / "keras.onnx"), format="onnx")


if __name__ == "__main__":
    for make in (sklearn_models, torch_models, keras_models):
        make()
