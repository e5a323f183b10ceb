"""What a worker does for each kind of job about a model."""

from npbench.models import preparation, trial

JOBS = {"probe": preparation.probe, "reference": preparation.prepare, "trial": trial.run_trial}
