"""`stocktake diff`: what a change did to the tools, the claims and the test gaps."""
