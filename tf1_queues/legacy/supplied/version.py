"""The release of TensorFlow that programs are told they run on."""

VERSION = "1.15.5"
