from app.jobs.run import Run
from app.registry.comparing import run_comparison
from app.registry.service import COMPARISONS
from app.registry.tables import ModelKind
from app.training import history, quality, retraining, service
from worker.execute import handles

handles(service.TRAIN)(retraining.train)
handles(service.RECLASSIFY)(history.reclassify)
handles(service.CHECK_LABELS)(quality.check_labels)


@handles(COMPARISONS[ModelKind.TRACKS])
def compare(run: Run) -> None:
    run_comparison(run, retraining.compare)
