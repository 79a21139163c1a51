"""`stocktake mcp`."""

import gc

import click

lazy from stocktake.interfaces.mcp_server import server


@click.command(short_help="Serve Stocktake's tools to an MCP client.")
@click.option("--json", is_flag=True, expose_value=False, help="Changes nothing: MCP is always JSON.")
def mcp() -> None:
    """Serve the inventory, explain, research, stepback and the memory over standard input and output.

    The tools work on the project that this starts in, and on those where you have run `start`.
    """
    serve = server.run  # the SDK is imported here, sooner for the collector being off
    gc.enable()  # unlike the other commands, this one lives long
    serve()
