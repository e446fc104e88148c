"""Flight tracks: uploads, reports, predictions and labels."""
