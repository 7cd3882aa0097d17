"""From queues to tf.data on 1,000 Fashion-MNIST images. `make demo` runs this."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from quiet import import_tensorflow_quietly

import migration
import tf1_queues

tf = import_tensorflow_quietly()
HERE = Path(__file__).resolve().parent


def parse(record: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Ordinary per-record code, as a TF1 program would have it."""
    layout = {
        "image_raw": tf.io.FixedLenFeature([], tf.string),
        "label": tf.io.FixedLenFeature([], tf.int64),
    }
    example = tf.io.parse_single_example(record, layout)
    pixels = tf.reshape(tf.io.decode_raw(example["image_raw"], tf.uint8), [28, 28])
    return tf.cast(pixels, tf.float32) / 255, example["label"]


def heading(text: str) -> None:
    print(f"\n== {text}", flush=True)


def convert_and_train(folder: Path) -> None:
    heading("1. Write TFRecord shards")
    images = HERE / "data" / "fashion-images-idx3-ubyte.gz"
    written = tf1_queues.records.write_idx(images, folder / "fashion.tfrecord", shards=4)
    print(f"{written.count} Fashion-MNIST images in {len(written.files)} shards")

    heading("2. Read them through real TF1 queues")
    pipeline = tf1_queues.QueuePipeline(
        folder / "*.tfrecord", decode=parse, batch_size=32, shuffle=True, num_epochs=2
    )
    print(pipeline)
    with pipeline as batches:
        shapes = [pixels.shape for pixels, _ in batches]
    print(f"{len(shapes)} batches of shape {shapes[0]}")

    heading("3. Convert to tf.data, and compare the two")
    dataset = migration.to_dataset(pipeline)
    report = migration.compare(pipeline, dataset)
    print(report)
    if not report.equivalent:
        sys.exit(1)

    heading("4. Train a Keras model on the dataset")
    layers = tf.keras.layers
    model = tf.keras.Sequential([layers.Flatten(), layers.Dense(64, "relu"), layers.Dense(10)])
    loss = tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile("adam", loss, metrics=["accuracy"])
    history = model.fit(
        dataset.repeat(), epochs=4, steps_per_epoch=len(shapes), shuffle=False, verbose=0
    )
    print("training accuracy:", ", ".join(f"{each:.0%}" for each in history.history["accuracy"]))


def port_and_verify(folder: Path) -> None:
    heading("5. Port an old script's source")
    shutil.copy(HERE / "legacy" / "train_digits.py", folder)
    migrate(folder, "port", "train_digits.py")
    migrate(folder, "port", "train_digits.py", "--out", "ported", show=False)

    heading("6. Run the old script and the new, and compare their input")
    migrate(folder, "verify", "train_digits.py", os.path.join("ported", "train_digits.py"))


def migrate(folder: Path, *arguments: str, show: bool = True) -> None:
    command = [sys.executable, "-m", "migration", *arguments]
    subprocess.run(command, cwd=folder, check=True, capture_output=not show)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        convert_and_train(Path(scratch))
        port_and_verify(Path(scratch))
