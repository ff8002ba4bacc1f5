"""A snapshot's settings. A path is kept only as its last name, since the file may be shared."""

import json
import logging
import os
from collections.abc import Mapping
from typing import Any

from ...errors import EcotopeError
from ...model.groups import Settings, names_a_path

_log = logging.getLogger("ecotope")


def describe_settings(now: Settings, *earlier: Settings) -> dict[str, Any]:
    """`earlier` are those that the scenario was declared with, and that the world began with."""
    values, paths = _shareable(now)
    others = [_shareable(settings)[0] for settings in earlier]
    former = {key: [other[key] for other in others if other.get(key, value) != value] for key, value in values.items()}
    return {"values": values, "paths": paths, "former": {key: listed for key, listed in former.items() if listed}}


def changes_to_restore(saved: Mapping[str, Any], settings: Settings, wanted: Mapping[str, Any]) -> dict[str, Any]:
    """Those that make `settings` the saved ones. It says which edits that undoes, unless they are `wanted` anyway."""
    values, paths = _shareable(settings)
    known = settings.flat()
    changes = {key: value for key, value in saved["values"].items() if key in known and values.get(key, ...) != value}
    for key in changes.keys() & _shareable(settings.override(changes))[1].keys() if changes else ():
        raise EcotopeError(f"{key} takes a path, and a snapshot may not choose one. Give it the type that it had.")
    for key in (key for key in changes if key not in wanted):
        if values.get(key, ...) not in saved["former"].get(key, ()):
            _log.warning(
                "%s stays %r, as in the snapshot, and not %r. To change it, name it in `set`.",
                key, changes[key], known[key],
            )  # fmt: skip
    for key, name in saved["paths"].items():
        if key in known and paths.get(key) != name:
            _log.warning("%s named %s when the world was saved, and is now %s.", key, name, known[key])
    return changes


def _shareable(settings: Settings) -> tuple[dict[str, Any], dict[str, str]]:
    """The values that are JSON data, and the last names of the paths."""
    values, paths = {}, {}
    for key, value in settings.flat().items():
        group, _, name = key.partition(".")
        if names_a_path(getattr(settings[group], name)):
            paths[key] = os.path.basename(str(value))
        else:
            try:
                values[key] = json.loads(json.dumps(value))
            except TypeError:
                continue  # such as a function: the scenario's own serves
    return values, paths
