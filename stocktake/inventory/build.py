"""Running the analyzers, in order, to make an Inventory."""

from collections import Counter

from stocktake.analyzers.claims import tracing_claims, undocumented_tools
from stocktake.analyzers.coverage.commands import measuring_command
from stocktake.analyzers.coverage.evidence import CombinedEvidence
from stocktake.analyzers.effects.tools import ToolEffects
from stocktake.analyzers.entry_points import find_entry_points
from stocktake.analyzers.facts import Kind
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.languages.grammars import grammar_of
from stocktake.analyzers.manifests import configured_servers, find_dependencies
from stocktake.analyzers.mcp import find_surface
from stocktake.analyzers.project import Project
from stocktake.analyzers.roles import Role
from stocktake.analyzers.testing.gaps import find_gaps
from stocktake.inventory.advice import checklist, research_topics
from stocktake.inventory.judgements.applying import apply_judgements
from stocktake.inventory.record import Inventory, Measurement, ProjectInfo, Summary


def build_inventory(project: Project) -> Inventory:
    with tracing_claims(project) as trace_claims:
        graph = CallGraph(project)
        surface = find_surface(project, graph)
        effects = ToolEffects(project, graph, surface.tools)
        effects.mark()
        writes = effects.read_only_writes()
        entry_points = find_entry_points(project, graph)
        tests = CombinedEvidence(project, graph, surface.tools)
        tests.mark(surface.tools)
        claims = trace_claims(graph, tests, surface, entry_points)
    apply_judgements(project, graph, claims)
    gaps = find_gaps(project, graph, tests, surface.tools, claims, entry_points)
    dependencies = find_dependencies(project)
    servers = configured_servers(project)
    undocumented = undocumented_tools(project, surface.tools)
    graph.ledger.save()
    return Inventory(
        project=ProjectInfo(_name(project), project.tree.head, project.tree.dirty),
        summary=_summary(project, graph, tests),
        measurement=Measurement(tests.coverage_files, tests.results.used, measuring_command(project)),
        tools=surface.tools,
        prompts=surface.prompts,
        resources=surface.resources,
        unresolved=surface.unresolved,
        unknown_effects=effects.unknown(),
        read_only_writes=writes,
        entry_points=entry_points,
        claims=claims,
        undocumented_tools=undocumented,
        gaps=gaps,
        tests_without_assertions=tests.without_assertions,
        dependencies=dependencies,
        mcp_servers=servers,
        checklist=checklist(surface, claims, gaps, undocumented, tests.without_assertions, writes),
        research_topics=research_topics(surface, claims, gaps, dependencies),
        diagnostics=sorted({*project.diagnostics, *project.tree.diagnostics}),
    )


def _name(project: Project) -> str:
    names = (manifest.name for manifest in project.manifests if "/" not in manifest.path)
    return next(filter(None, names), project.tree.root.name.encode(errors="replace").decode())


def _summary(project: Project, graph: CallGraph, tests: CombinedEvidence) -> Summary:
    source = {path for path in project.facts if project.roles[path] is Role.SOURCE}
    functions = [
        function
        for function, (path, definition) in graph.functions.items()
        if path in source and definition.kind is Kind.FUNCTION and not definition.stub
    ]
    languages = Counter((grammar_of(path) or "").replace("tsx", "typescript") for path in source)
    return Summary(
        files_by_role=dict(sorted(Counter(role.value for role in project.roles.values()).items())),
        files_by_language=dict(sorted(languages.items())),
        functions=len(functions),
        functions_tested=sum(map(tests.reached, functions)),
        functions_measured=sum(tests.basis(function) == "measured" for function in functions),
        tests=tests.test_count,
    )
