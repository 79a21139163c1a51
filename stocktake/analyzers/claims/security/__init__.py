"""Security claims, and the mechanisms that code must show to back them."""
