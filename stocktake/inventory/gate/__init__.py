"""`stocktake check`: the rules, the verdict and its wording."""
