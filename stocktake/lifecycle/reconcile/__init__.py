"""What `start` does on return: it mends the memory, and compares it with the code and the purpose."""
