"""The built-in inputs expose wrong code: they reach every branch and do not amplify rounding."""

import numpy as np
import pytest
from reference_cases import assert_matches, benchmark_names, load_descriptor, load_reference, make_inputs, run

PRESETS = ["tiny", "S", "M", "L", "paper"]
NEED_SYMMETRY = {"cholesky", "cholesky2"}

every_benchmark = pytest.mark.parametrize("name", benchmark_names())
small_presets = pytest.mark.parametrize("preset", ["tiny", "S"])


def change_last_bits(inputs):
    rng = np.random.default_rng(0)
    changed = dict(inputs)
    for key, value in inputs.items():
        if isinstance(value, np.ndarray):
            changed[key] = np.nextafter(value, rng.choice([-np.inf, np.inf], value.shape).astype(value.dtype))
    return changed


@every_benchmark
def test_every_preset_sets_the_same_parameters(name):
    parameters = load_descriptor(name)["parameters"]

    assert list(parameters) == PRESETS
    for preset in PRESETS:
        assert parameters[preset].keys() == parameters["tiny"].keys(), preset


@every_benchmark
def test_inputs_are_seeded(name):
    np.testing.assert_equal(make_inputs(name, "tiny"), make_inputs(name, "tiny"))


@every_benchmark
def test_outputs_are_finite_varied_and_changed(name):
    inputs = make_inputs(name, "tiny")

    outputs = run(name, inputs)

    assert outputs
    for output in outputs:
        assert np.isfinite(output).all()
        assert output.size == 1 or np.unique(output).size > 1
    for key, output in zip(reversed(load_descriptor(name)["output_args"]), reversed(outputs), strict=False):
        assert not np.allclose(output, inputs[key], rtol=1e-3), key


@every_benchmark
def test_matrices_are_symmetric_only_where_the_problem_needs_it(name):
    symmetric = [
        key
        for key, value in make_inputs(name, "tiny").items()
        # A blank matrix is a place for a result.
        if np.ndim(value) == 2 and value.any() and np.array_equal(value, value.T)
    ]

    assert symmetric == (["A"] if name in NEED_SYMMETRY else [])


@small_presets
@pytest.mark.parametrize("name", ["heat_3d", "seidel_2d"])
def test_smoothing_stencils_do_not_start_at_a_fixed_point(name, preset):
    inputs = make_inputs(name, preset)
    interior = (slice(1, -1),) * inputs["A"].ndim

    A = run(name, inputs)[0]

    assert np.median(np.abs(A - inputs["A"])[interior]) > 0.1 * np.abs(A).mean()


@small_presets
def test_correlations_are_not_all_one(preset):
    correlations = run("correlation", make_inputs("correlation", preset))[0]

    off_diagonal = correlations[np.triu_indices_from(correlations, 1)]
    assert np.abs(off_diagonal).max() < 0.99
    assert off_diagonal.std() > 0.1


@small_presets
def test_mlp_gives_rows_that_differ_and_are_not_one_hot(preset):
    (probabilities,) = run("mlp", make_inputs("mlp", preset))

    assert probabilities.max() < 0.9
    assert not np.allclose(probabilities[0], probabilities[1], rtol=0.1)


@pytest.mark.parametrize("name", ["lenet", "mlp", "resnet"])
def test_every_relu_both_clips_and_passes(name):
    kernel = load_reference(name)
    relu = kernel.__globals__["relu"]
    clipped_shares = []

    def recording_relu(x):
        clipped_shares.append(np.mean(x < 0))
        return relu(x)

    kernel.__globals__["relu"] = recording_relu
    kernel(*make_inputs(name, "tiny").values())

    assert min(clipped_shares) > 0.2
    assert max(clipped_shares) < 0.8


@pytest.mark.parametrize(("preset", "fewest", "most"), [("tiny", 5, 30), ("S", 970, 995)])
def test_channel_flow_has_cross_flow_and_pressure_within_the_usual_steps(preset, fewest, most):
    steps, u, v, p = run("channel_flow", make_inputs("channel_flow", preset))

    # From rest, as in NPBench, preset S takes 982 steps.
    assert fewest <= steps <= most
    assert np.abs(v).mean() > 0.005 * np.abs(u).mean()
    assert p.std(axis=1).mean() > 0.01 * np.abs(p).mean()


@small_presets
@pytest.mark.parametrize("name", ["cavity_flow", "channel_flow", "lenet", "nbody", "resnet", "vadv"])
def test_rounding_in_the_inputs_stays_within_tolerance(name, preset):
    inputs = make_inputs(name, preset)

    for got, want in zip(run(name, change_last_bits(inputs)), run(name, inputs), strict=True):
        assert_matches(got, want, name)


@small_presets
def test_compute_reaches_all_three_branches_of_the_clamp(preset):
    values = make_inputs("compute", preset)["array_1"]

    for branch in (values < 2, (values > 2) & (values < 10), values > 10):
        assert branch.mean() > 0.15


@small_presets
def test_contour_points_lie_on_both_sides_of_the_unit_circle(preset):
    modulus = np.abs(make_inputs("contour_integral", preset)["int_pts"])

    assert modulus.min() < 0.95
    assert modulus.max() > 1.05


@small_presets
def test_spmv_has_empty_rows_and_longer_ones(preset):
    row_lengths = np.diff(make_inputs("spmv", preset)["A_row"])

    assert row_lengths.min() == 0
    assert row_lengths.max() > 2


@small_presets
def test_vadv_systems_are_diagonally_dominant(preset):
    inputs = make_inputs("vadv", preset)
    wind = (inputs["wcon"][:-1] + inputs["wcon"][1:]) / 4
    a, c = -wind[:, :, :-1] / 2, wind[:, :, 1:] / 2

    assert np.all(inputs["dtr_stage"] - a - c > np.abs(a) + np.abs(c))


def test_scattering_adds_to_a_sigma_that_is_not_zero():
    assert np.all(make_inputs("scattering_self_energies", "tiny")["Sigma"] != 0)
