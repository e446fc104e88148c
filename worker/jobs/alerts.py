from app.alerts import what_if
from worker.execute import handles

handles(what_if.REPLAY)(what_if.replay)
