"""`stocktake explain`: the evidence for one name."""
