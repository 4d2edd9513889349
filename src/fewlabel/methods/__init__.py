"""One method a file. Import the estimators from `fewlabel`."""
