"""A tool's job belongs to the server. What it finds is copied into the Workspace, so that a restart loses nothing."""

from dataclasses import replace

from promptlab.engine.work import Work
from promptlab.errors import PromptlabError
from promptlab.serving.jobs import Owner
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.compare.trials import with_results
from promptlab.ui.framework.markup import note
from promptlab.workbench.findings import Finding

_MOST_FINDINGS = 12


def in_view(visit: Visit, tool: str) -> Finding | None:
    return next((one for one in visit.workspace.findings if (one.tool, one.source) == (tool, visit.source)), None)


def start(visit: Visit, tool: str, work: Work, data_name: str) -> Workspace:
    earlier = in_view(visit, tool)
    if earlier and earlier.state == "running":
        return visit.workspace
    job = visit.services.start_run(Owner(visit.visitor, tool), work)
    finding = Finding.of(tool, visit.source, visit.read_prompt(), data_name, job.due)
    others = [one for one in visit.workspace.findings if one is not earlier][1 - _MOST_FINDINGS :]
    return replace(visit.workspace, findings=(*others, finding))


def follow(visit: Visit) -> Workspace:
    """Bring the running findings up to date. Once a race has ended, its finalists become trials."""
    findings, finals = [], []
    for finding in visit.workspace.findings:
        job = visit.job(finding.tool)
        if finding.state != "running":
            findings.append(finding)
        elif job is None or job.due != finding.started:
            findings.append(finding.unfinished("It was interrupted: the server restarted, or you started another."))
        elif job.is_running:
            findings.append(finding.with_outcome(job.outcome))
        else:
            findings.append(finding.ended(job.outcome, job.error))
            finals += [entry.final for entry in job.outcome.ranking() if entry.final] if finding.tool == "race" else []
    workspace = replace(visit.workspace, findings=tuple(findings))
    try:
        return with_results(workspace, finals) if finals else workspace
    except PromptlabError as error:
        visit.outbox.message = note(f"The race's finalists were not kept as trials. {error}", "caution")
        return workspace
