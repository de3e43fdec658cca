"""From images to a matrix of scores for each method."""
