"""What a TFRecord file holds, worked out from the file alone."""
