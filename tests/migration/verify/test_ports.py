import pytest

from tests.migration.verify.ports import PORTS, verify_ports

# One or two for each check. `make test-verify` has them all.
QUICK = """
    graph_loop dict_and_adam loop_in_function keras_validated fed_port same_network
    still_shows_pictures get_next_twice next_iter initializer_at_intervals logging_takes_a_batch
    swapped_in_eager scale_dropped handles_swapped seeded_epoch_loop shared_noise
    rate_for_keep_prob crash same_slow_steps scale_in_dataset batch_before_loop breaks_verify
    two_fed_datasets two_fed_out_of_step two_fed_from_later_on summary_of_a_sample
""".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    return dict(verify_ports(QUICK, tmp_path_factory.mktemp("ports")))


@pytest.mark.parametrize("name", QUICK)
def test_verdict_and_cause(outputs, name):
    assert PORTS[name].is_met_by(outputs[name]), outputs[name]


def test_a_crash_is_quoted_whole_with_its_cause(outputs):
    assert "second line\n    Caused by KeyError: 'the cause'" in outputs["crash"]
    assert "epochs" not in outputs["crash"]
