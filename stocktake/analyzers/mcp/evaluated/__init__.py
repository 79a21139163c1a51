"""The MCP surface of Python, JavaScript and Go, by evaluating the code against models of the SDKs."""
