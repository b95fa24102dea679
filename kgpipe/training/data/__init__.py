"""From a recipe's data sets to training examples."""
