"""The model on plain arrays: feature map, objective and prediction."""
