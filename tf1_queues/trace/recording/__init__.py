"""Watches sessions and keeps what went into and out of their queues."""
