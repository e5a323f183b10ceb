"""What a worker does for each kind of job about a model."""

from npbench.models import preparation, trial

JOBS = {
    "probe": preparation.probe,
    "reference": preparation.prepare,
    "graph": preparation.build_graph,
    "trial": trial.run_trial,
}
