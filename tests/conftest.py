import os

from hypothesis import HealthCheck, Phase, settings

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")

# No shrinking: each attempt builds TensorFlow graphs, so it would take minutes.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
