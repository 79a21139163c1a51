"""Evaluating one language's code in the order that finds the most: programs first, then what they missed."""

from collections.abc import Callable, Iterator
from functools import partial

from stocktake.analyzers.evaluation import access, control  # noqa: F401  (control holds rules)
from stocktake.analyzers.evaluation.calls import MISUSE, call, default_of
from stocktake.analyzers.evaluation.machine import STEP_BUDGET, OutOfRoom, OutOfSteps
from stocktake.analyzers.evaluation.values import (
    ARGUMENT,
    MISSING,
    OUTSIDE,
    UNKNOWN,
    Bound,
    Class,
    Foreign,
    Function,
    Lazy,
    Sequence,
    Site,
    Unknown,
    Value,
    doubt_in,
    join,
    options,
    usual,
)
from stocktake.analyzers.mcp.evaluated.declarations import member
from stocktake.analyzers.mcp.evaluated.handlers import function_of
from stocktake.analyzers.mcp.evaluated.leads import Lead
from stocktake.analyzers.mcp.evaluated.lookout import Lookout
from stocktake.analyzers.mcp.evaluated.registry import (
    Dispatcher,
    Listing,
    Offer,
    Registration,
    Server,
)
from stocktake.analyzers.mcp.evaluated.sdks.sdk import Family
from stocktake.analyzers.mcp.evaluated.survey import Survey
from stocktake.workspace.diagnostics import Diagnostic

_STEPS_A_GLANCE = 20_000
_LIST_KEYS = {
    "tool": ("tools",),
    "prompt": ("prompts",),
    "resource": ("resources", "resourceTemplates", "resource_templates"),
}


class Search:
    def __init__(self, survey: Survey, family: Family, allowance: int) -> None:
        self.survey = survey
        self.family = family
        self.leads = survey.leads(tuple(sorted(family.constructors)), tuple(sorted(family.registrars)))
        self.lookout = Lookout(survey, family, self.leads, allowance)
        self.machine = self.lookout.machine
        self.dialect = self.machine.dialect
        self.longest = 0  # the steps of one start
        self._loaded: set[str] = set()

    def run(self) -> None:
        self._attempt(Site("", 1), partial(self.family.conventions, self.machine))
        for program, manifest in self.survey.programs():
            self._attempt(Site(manifest, 1), partial(self._start, program))
        for path in self.leads.constructing:
            if (path, 0) in self.lookout.leading or not any(self._registrations()):
                self._attempt(Site(path, 1), partial(self._start, path))
        traced = len(self.machine.events)
        self._sweep()
        for event in self.machine.events[traced:]:
            if isinstance(event, Registration):
                event.speculative = True
        self._answer_list_requests()
        if self._may_have_lost_tools():
            self.harvest()

    def _attempt(self, site: Site, action: Callable[[], object]) -> None:
        """Each start has a budget of its own. Once two are spent, only list handlers are still asked."""
        machine = self.machine
        if machine.steps > 2 * STEP_BUDGET and not self.lookout.answering:
            return
        self.lookout.attempts += 1
        before = machine.steps
        machine.step_limit = before + STEP_BUDGET
        try:
            action()
            while machine.postponed:
                machine.postponed.pop(0)()
        except OutOfRoom, MemoryError:
            machine.overruns.append((site, "the code makes more text and lists than can be held"))
        except OutOfSteps:
            machine.overruns.append((site, f"evaluation took more than {STEP_BUDGET:,} steps"))
        except RecursionError:
            machine.overruns.append((site, "the code nests too deeply to follow"))
        except MISUSE:
            # Whatever code it meets, the evaluator must leave the rest of the inventory standing.
            machine.overruns.append((site, "the evaluator met code that it could not follow"))
        machine.flow = None
        self.longest = max(self.longest, machine.steps - before)

    def _start(self, program: str) -> None:
        if program not in self._loaded:
            self._loaded.add(program)
            main = usual(self.dialect.start(self.machine, program))
            if type(main) is Lazy:
                main.force()
            elif type(main) is Function:
                self._call_blind(main, OUTSIDE)

    def _call_blind(self, function: Function, unknown: Unknown = ARGUMENT) -> Value:
        machine, parameters = self.machine, function.node.body.get().parameters
        callee: Value = function
        cls = function.scope.fields.get("__class__")
        if type(cls) is Class:
            instance = self._instance_of(cls)
            if function.node.name == self.dialect.constructor:
                return instance
            callee = Bound(function, instance)
            parameters = parameters[self.dialect.receiver_is_argument :]
        given = {
            parameter.name: join([(_literal(default_of(machine, function, parameter)), ()), (unknown, ())])
            for parameter in parameters
            if parameter.kind in ("plain", "keyword")
        }
        return call(machine, callee, [], given)

    def _instance_of(self, cls: Class) -> Value:
        known = next(
            (instance for kind, instance in self.lookout.instances.items() if cls in kind.lineage), None
        )
        return known or call(self.machine, cls, [ARGUMENT] * self._arity(cls))

    def _arity(self, cls: Class) -> int:
        constructor = cls.find(self.dialect.constructor)
        if type(constructor) is not Function:
            return 0
        needed = [
            p for p in constructor.node.body.get().parameters if p.kind == "plain" and p.default is None
        ]
        return len(needed) - self.dialect.receiver_is_argument

    def _registrations(self) -> Iterator[Registration]:
        return (event for event in self.machine.events if isinstance(event, Registration))

    def _sweep(self) -> None:
        """Call each function that may register something and was not reached, callers before callees."""
        pending = sorted(
            self.leads.found, key=lambda lead: (not lead.makes_server, -lead.distance, lead.site)
        )
        for _ in range(3):  # a call may define the functions that an earlier turn could not find
            pending = [lead for lead in pending if not self._follow(lead)]
        for path in {lead.site.path for lead in pending if not lead.distance} - self.dialect.loaded.keys():
            message = "It registers something, but nothing imports it, so no client would see that."
            self.survey.diagnostics.add(Diagnostic("never-imported", path, message))

    def _follow(self, lead: Lead) -> bool:
        """Whether the lead is done with."""
        path = lead.site.path
        if path not in self.dialect.loaded:
            if (
                self._is_all_traced()
                and path not in self.leads.constructing
                and not self.survey.is_imported(path)
            ):
                return False
            self._attempt(Site(path, 1), partial(self._start, path))
        if not lead.site.line or (not lead.used and self._is_all_traced()):
            return True
        function = self.machine.functions[path].get(lead.site.line)
        if function and function.node not in self.machine.called and not self._answers_requests(function):
            glance = not lead.makes_server and lead.distance > 1 and self._is_all_traced()
            self._attempt(lead.site, partial(self._glance if glance else self._call_blind, function))
        return function is not None

    def _glance(self, function: Function) -> None:
        """Code such as a generator of docs goes through all the tools again, and registers none."""
        machine, events = self.machine, len(self.machine.events)
        limit, machine.step_limit = machine.step_limit, machine.steps + _STEPS_A_GLANCE
        try:
            self._call_blind(function)
        except OutOfSteps:
            if len(machine.events) > events:
                machine.step_limit = limit
                self._call_blind(function)

    def _answers_requests(self, function: Function) -> bool:
        handlers = (
            event.handler for event in self.machine.events if isinstance(event, (Listing, Dispatcher))
        )
        return any(function_of(handler) is function for handler in handlers)

    def _is_all_traced(self) -> bool:
        """A server got its tools, and no import was by a name that we could not work out."""
        return not self.machine.blind_imports and any(
            not event.server.assumed for event in self._registrations()
        )

    def _answer_list_requests(self) -> None:
        self.lookout.answering = True
        for event in list(self.machine.events):
            if isinstance(event, Listing):
                sites = (Site(place.path, place.line) for place in reversed(event.trail))
                self._attempt(next(sites, Site(self.survey.first_file(), 1)), partial(self._answer, event))
        self.lookout.answering = False

    def _answer(self, listing: Listing) -> None:
        machine = self.machine
        answer = call(machine, listing.handler, listing.request)
        lists = [
            option if type(option) is Sequence else member(machine, option, *_LIST_KEYS[listing.kind])
            for option in options(answer)
        ]
        gates = answer.gates if len(lists) > 1 else [()]
        listed = access.elements(machine, join(zip(lists, gates, strict=True)))
        # On a server with tools of its own, a handler mostly rewrites the SDK's answer, which we don't see.
        rewrites = not listed.items and any(event.server is listing.server for event in self._registrations())
        rest = [] if listed.rest is None or (rewrites and listed.rest is UNKNOWN) else [(listed.rest, ())]
        for record, gate in [*listed.entries(), *rest]:
            for option in options(record):
                known = getattr(option, "model", None)
                offer = known if isinstance(known, Offer) else listing.read(machine, listing.kind, option)
                if option is not None and listing.server not in offer.servers:
                    machine.events.append(
                        Registration(
                            listing.server, listing.gate + gate, listing.trail, offer, listing.server.assumed
                        )
                    )

    def _may_have_lost_tools(self) -> bool:
        names = [usual(event.offer.name) for event in self._registrations() if event.offer.kind == "tool"]
        return not names or any(getattr(doubt_in(name), "kind", "dynamic") != "dynamic" for name in names)

    def harvest(self) -> None:
        """Whatever has a tool's shape and was not traced to a server stays, as inferred."""
        machine = self.machine
        for path, marks in self.survey.declarations():
            self._attempt(Site(path, 1), partial(self.dialect.load, machine, path))
            for line, function in list(machine.functions[path].items()):
                node = function.node
                if node not in machine.called and any(line <= mark.line <= node.end_line for mark in marks):
                    self._attempt(
                        Site(path, line), partial(machine.rehearse, partial(self._call_blind, function))
                    )
        self._attempt(Site(self.survey.first_file(), 1), self._keep_untraced)

    def _keep_untraced(self) -> None:
        machine = self.machine
        servers = [event.server for event in machine.events]
        server = servers[0] if servers else Server(None, assumed=True)
        traced = {
            event.offer.declared for event in self._registrations() if not doubt_in(usual(event.offer.name))
        }
        for offer in self.lookout.harvest.offers(machine):
            if isinstance(offer.name, str) and not doubt_in(offer.name) and offer.declared not in traced:
                machine.events.append(Registration(server, (), [], offer, inferred=True))


def _literal(default: Value) -> Value:
    """The value inside a command-line library's `Option(default, …)`."""
    if type(default) is Foreign and default.name in ("Option()", "Argument()"):
        return default.args[0] if default.args else default.fields.get("default", MISSING)
    return default
