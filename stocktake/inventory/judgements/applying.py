"""Applying pins and proofs to the traced claims."""

import difflib
from collections import defaultdict
from dataclasses import dataclass

from stocktake.analyzers.findings import Claim, ClaimPin, ClaimProof, Place
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.project import Project
from stocktake.inventory.judgements.marks import Marks, name_of
from stocktake.memory.judgements import Pin, Proof, load
from stocktake.templates.text import clip, some
from stocktake.workspace.diagnostics import Diagnostic

BACKED = ("implemented", "tested", "proven")
ADDED = " — "  # sets what a pin or a proof adds to a reason apart from the tracer's words
_ALIKE = 0.7  # a claim this like a lost one is taken for its rewording


@dataclass
class Stored[J: (Pin, Proof)]:
    path: str
    judgement: J
    lapsed: str | None  # why it no longer counts


def apply_judgements(project: Project, graph: CallGraph, claims: list[Claim]) -> None:
    if not project.tree.judgements:
        return
    marks = Marks(project, graph)
    pins, pin_faults = stored_by_claim(marks, claims, Pin)
    proofs, proof_faults = stored_by_claim(marks, claims, Proof)
    project.diagnostics += pin_faults + proof_faults
    for claim in claims:
        if claim.id in pins:
            _apply_pin(claim, min(pins[claim.id], key=_pin_rank), marks)
        if claim.id in proofs:
            _apply_proof(claim, min(proofs[claim.id], key=_proof_rank), marks)


def stored_by_claim[J: (Pin, Proof)](
    marks: Marks, claims: list[Claim], kind: type[J]
) -> tuple[dict[str, list[Stored[J]]], list[Diagnostic]]:
    judgements, faults = load(marks.project.tree, kind)
    by_doc: dict[str, dict[str, list[Claim]]] = defaultdict(dict)
    for each in claims:
        by_doc[each.path].setdefault(each.text, []).append(each)
    judged = {(judgement.doc, judgement.text) for judgement in judgements.values()}
    found: dict[str, list[Stored[J]]] = {}
    for path, judgement in judgements.items():
        texts = by_doc[judgement.doc]
        same = texts.get(judgement.text, [])
        # The words decide, so that a release which computes ids in another way loses nothing.
        claim = same[0] if len(same) == 1 else next((c for c in same if c.id == judgement.claim), None)
        if claim:
            found.setdefault(claim.id, []).append(Stored(path, judgement, marks.change_since(judgement)))
            continue
        others = [text for text in texts if (judgement.doc, text) not in judged]
        if alike := difflib.get_close_matches(judgement.text, others, 1, _ALIKE):
            heir = texts[alike[0]][0]
            found.setdefault(heir.id, []).append(Stored(path, judgement, "the claim has changed"))
        else:
            message = f"Lapsed: {judgement.doc} no longer says “{clip(judgement.text, 80)}”. Delete the file."
            faults.append(Diagnostic(f"lapsed-{kind.__name__.lower()}", path, message))
    return found, faults


def linked(claim: Claim) -> tuple[list[Place], list[Place]]:
    """The code and tests that `prove` tries. Of a match, only the best function has its tests linked."""
    match = (claim.code[:1], claim.tests) if claim.status in BACKED else ([], [])
    pin = claim.pin
    if not pin or pin.verdict != "confirmed" or pin.lapsed:
        return match
    # The agent may choose the tests, but cannot steer `prove` away from the code that the status rests on.
    is_aside = not pin.tests or not set(pin.code) <= set(claim.code)
    return match if is_aside and all(match) else (pin.code, pin.tests)


def _pin_rank(stored: Stored[Pin]) -> tuple[bool, bool, bool]:
    """Two branches can each bring a pin. Between equals, the one that backs less wins."""
    return bool(stored.lapsed), stored.judgement.by != "person", stored.judgement.verdict != "rejected"


def _proof_rank(stored: Stored[Proof]) -> tuple[bool, bool]:
    return bool(stored.lapsed), stored.judgement.verdict != "survived"


def _apply_pin(claim: Claim, stored: Stored[Pin], marks: Marks) -> None:
    pin, lapsed = stored.judgement, stored.lapsed
    is_contradicted = claim.status == "contradicted"
    if is_contradicted and pin.overrules != claim.reason.partition(ADDED)[0]:
        lapsed = lapsed or "this contradiction is newer"
    elif pin.verdict == "confirmed" and not pin.code:
        lapsed = lapsed or "it names no code"
    code, tests = marks.places(pin.code), marks.places(pin.tests)
    claim.pin = ClaimPin(stored.path, pin.by, pin.verdict, code, tests, lapsed)
    if lapsed:
        claim.link = "lapsed"
        claim.reason += f"{ADDED}a pin has lapsed: {lapsed}"
        return
    by_person = pin.by == "person"
    claim.link = pin.verdict if by_person else "suggested"
    names = some([place.name for place in code])
    if pin.verdict == "rejected":
        if is_contradicted and not by_person:
            claim.reason += f"{ADDED}the agent suggests rejecting this finding"
            return
        who = "a person rejected" if by_person else "the agent suggests rejecting"
        claim.status, claim.reason, claim.tests = "unsupported", f"{who} this finding: {claim.reason}", []
    elif by_person or (claim.kind == "feature" and not is_contradicted):
        claim.status, claim.code, claim.tests = "tested" if tests else "implemented", code, tests
        claim.reason = f"{'a person confirmed' if by_person else 'the agent suggests'} {names}"
    else:
        claim.reason += f"{ADDED}the agent suggests {names}, which no person has confirmed"


def _apply_proof(claim: Claim, stored: Stored[Proof], marks: Marks) -> None:
    proof = stored.judgement
    lapsed = stored.lapsed or _relinked(claim, proof)
    claim.proof = ClaimProof(stored.path, proof.verdict, proof.reason, lapsed)
    if lapsed:
        claim.reason += f"{ADDED}the result of `prove` has lapsed: {lapsed}"
    elif proof.verdict == "survived":
        claim.reason = f"survived: {proof.reason}; {claim.reason}"
    elif claim.status in BACKED and {mark.name for mark in proof.code} <= set(map(name_of, claim.code)):
        claim.status, claim.reason, claim.tests = "proven", proof.reason, marks.places(proof.tests)
        claim.code = list(dict.fromkeys([*marks.places(proof.code), *claim.code]))
    elif claim.link == "suggested":
        # Else an agent could pin any tested function to a security claim, and prove that.
        claim.reason += f"{ADDED}its tests protect the suggested code, so confirming that makes it proven"


def _relinked(claim: Claim, proof: Proof) -> str | None:
    code, tests = linked(claim)
    tried = {mark.name for mark in proof.code}
    is_as_linked = tried == set(map(name_of, code))
    # A result about matched code stands when the matches are reordered, or the agent suggests other code.
    is_pinned = claim.pin is not None and claim.pin.code is claim.code
    is_cited = claim.status in BACKED or claim.link == "suggested"
    is_match = is_cited and not is_pinned and tried <= set(map(name_of, claim.code))
    if not tried or not proof.tests or not (is_as_linked or is_match):
        return "the claim is no longer linked to that code"
    untried = set(map(name_of, tests)) - {mark.name for mark in proof.tests}
    if proof.verdict == "survived" and is_as_linked and untried:
        return "another test is linked now"
    return None
