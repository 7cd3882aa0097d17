"""Queues add summaries of their own. With none left, merge_all gives None, which cannot be run."""

from pathlib import Path

from migration.rewrite import edits
from migration.rewrite.analysis.uses import destinations
from migration.rewrite.analysis.vocabulary import api_of, effect_of
from migration.rewrite.project import Project
from migration.rewrite.rules.names import name_temporaries
from migration.rewrite.syntax import Node, last_name, statement_of

_MERGES = ("merge_all", "merge_all_summaries")
_LINES = [
    "# The queues made the only summaries. Without this empty one, there is nothing to merge.",
    "__v1__.add_to_collection(__v1__.GraphKeys.SUMMARIES, __tf__.constant(''))",
]


def keep_merges_runnable(project: Project, ported: set[Path]) -> None:
    for path in sorted(set(project.sources) - project.read_only):
        source = project.sources[path]
        if "merge_all" in source.text and project.related(path) & ported and project.tree(path):
            merges = [call for call in source.calls if _is_used_merge(project, call)]
            if merges and _LINES[0] not in source.text and not _has_summary(project, path):
                project.apply(edits.before(merge, _LINES) for merge in merges)
                name_temporaries(project)


def _is_used_merge(project: Project, call: Node) -> bool:
    if last_name(call.func) not in _MERGES or api_of(project, call) not in _MERGES:
        return False
    return bool(destinations(project, call)) and call.source.owns_its_lines(statement_of(call))


def _has_summary(project: Project, path: Path) -> bool:
    sources = (project.sources[file] for file in project.loaded_by(path))
    calls = (c for s in sources if "summar" in s.text and project.tree(s.path) for c in s.calls)
    return any(effect_of(project, call) == "summary" for call in calls)
