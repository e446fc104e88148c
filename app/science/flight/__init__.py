"""Flight paths: measuring, classifying, predicting and simulating them."""
