"""Prints the seconds that SAHI with YOLO11n takes on each of three runs over a frame.

It runs in an environment of its own, since Ultralytics is AGPL. The weights are untrained, which costs the same, and
they find nothing, which spares SAHI its merging.
"""

import os
import sys
import time

import torch
from sahi import AutoDetectionModel
from sahi.predict import get_prediction, get_sliced_prediction
from ultralytics import YOLO

frame = sys.argv[1]
model = AutoDetectionModel.from_pretrained("ultralytics", model=YOLO("yolo11n.yaml"), device="cpu")
get_prediction(frame, model)
torch.set_num_threads(os.cpu_count())  # Ultralytics leaves a core unused
times = []
for _ in range(3):
    began = time.perf_counter()
    get_sliced_prediction(frame, model, slice_height=640, slice_width=640, verbose=0)
    times.append(time.perf_counter() - began)
print(*times)
