from app.tracks import ingest, uploads
from worker.execute import handles

handles(uploads.INGEST)(ingest.ingest)
