"""From one declaration to its block."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from cosim.design import BLOCKS, Block, Check, Experiment, Sweep, Tolerance
from cosim.design.experiment import Checks
from cosim.design.sweep import MAX_POINTS, MAX_VALUES, Axis
from cosim.design.values import Filter, Value
from cosim.errors import InputError, suggestion
from cosim.language.convert import Converter
from cosim.language.dependencies import needs, reach
from cosim.language.nodes import Comparison, Declaration, Dotted, Items, Node, Setting, Vary, Word
from cosim.language.settings import covers
from cosim.language.targets import Target

type Given = Mapping[str, Setting]  # the settings in force, by target


def build_block(declaration: Declaration, converter: Converter, settings: Given) -> Block:
    of = BLOCKS[declaration.keyword]
    if of is Sweep:
        return _sweep(declaration, converter, settings)
    if declaration.varied:
        message = f"a {of.keyword} cannot hold a 'vary' line"
        raise InputError(message, declaration.varied[0].at, "Move it into a sweep block.")
    for line in declaration.conditions:
        if line.where:
            raise InputError("only a sweep's checks take 'where'", line.where[0].at)
    if of is Tolerance:
        return _tolerance(declaration, converter, settings)
    block = _bare(declaration, converter)
    return replace(block, **_checks(block, declaration, converter)) if declaration.conditions else block


def varied_targets(declaration: Declaration) -> list[Dotted]:
    """What a sweep varies, or a tolerance finds."""
    found = declaration.written("find") if declaration.keyword == Tolerance.keyword else None
    if isinstance(found, Word | Dotted):
        return [found if isinstance(found, Dotted) else Dotted(found.at, (found,))]
    return [target for line in declaration.varied for target in line.targets]


def _bare(declaration: Declaration, converter: Converter, **values: Any) -> Any:
    of = BLOCKS[declaration.keyword]
    return of(name=declaration.name, **converter.arguments(of, declaration.entries, declaration.at, **values))


def _checks(block: Block, declaration: Declaration, converter: Converter) -> dict[str, list[Check]]:
    keys = {key.kind.word: name for name, key in block.declared().items() if isinstance(key.kind, Checks)}
    checks: dict[str, list[Check]] = {name: [] for name in keys.values()}
    for line in declaration.conditions:
        if not isinstance(block, Experiment) or line.word not in keys:
            home = "an experiment, such as a train block" if line.word == "check" else "a tolerance block"
            message = f"a {block.keyword} cannot hold a '{line.word}' line"
            raise InputError(message, line.at, f"Move it into {home}.")
        checks[keys[line.word]].append(converter.check(block, line))
    return checks


def _sweep(declaration: Declaration, converter: Converter, settings: Given) -> Sweep:
    targets = _targets(declaration, converter)
    for line in declaration.varied:
        own = {target.text for target in line.targets if not line.together}
        _refuse_uses(
            [line.values], targets.keys() - own, converter, "Vary them in step: 'vary [a, b] = ...'."
        )
    hint = "Put the check in the experiment, where its limit follows the param."
    limits = [line.limit for line in declaration.conditions]
    _refuse_uses(limits, targets, converter, hint)
    axes, conditions = [], 1
    for line in declaration.varied:
        axes.append(_axis(line, targets))
        if (conditions := conditions * len(axes[-1].rows)) > MAX_POINTS:
            raise InputError(f"this line takes the sweep past the limit of {MAX_POINTS:,} points", line.at)
    sweep = _bare(declaration, converter, axes=axes)
    checks = [
        replace(check, where=tuple(_filter(term, sweep, targets) for term in line.where))
        for check, line in zip(
            _checks(sweep, declaration, converter)["checks"], declaration.conditions, strict=True
        )
    ]
    pins = {name: set_value(target, settings[name]) for name, target in targets.items() if name in settings}
    return replace(sweep, checks=checks).with_pins(pins)


def set_value(target: Target, setting: Setting) -> Value:
    """A param is read by its name, since a number from Python gets its dimension there."""
    return target.value(setting.value if target.kind else setting.target[0])


def _targets(declaration: Declaration, converter: Converter) -> dict[str, Target]:
    targets: dict[str, Target] = {}
    for name in varied_targets(declaration):
        if other := next(
            (each for each in targets if covers(each, name.text) or covers(name.text, each)), None
        ):
            message = (
                f"'{name.text}' is varied twice"
                if other == name.text
                else f"'{name.text}' overlaps '{other}'"
            )
            raise InputError(message, name.at, f"The first is at {targets[other].name.at}.")
        targets[name.text] = Target.of(name, converter)
    return targets


def _refuse_uses(values: Iterable[Node], varied: Iterable[str], converter: Converter, hint: str) -> None:
    """These values are worked out once, so they could not follow a param that is varied."""
    params = converter.params.declared
    if varied := [name for name in varied if name in params]:
        graph = needs(params, {})
        for node in values:
            if used := reach(graph, node.words()).intersection(varied):
                raise InputError(f"this cannot use the param '{min(used)}', which is varied", node.at, hint)


def _axis(line: Vary, targets: Mapping[str, Target]) -> Axis:
    names = tuple(target.text for target in line.targets)
    if not names:
        raise InputError("this names no key to vary", line.at)
    first = targets[names[0]]
    if not line.together:
        return Axis(names, tuple((value,) for value in first.values(line.values)), line.at)
    evaluate, rows = first.converter.params.evaluate, []
    written = evaluate(line.values)
    if not isinstance(written, Items) or not 1 <= len(written.items) <= MAX_VALUES:
        raise InputError(f"keys in step need a list of 1 to {MAX_VALUES:,} lists", line.values.at)
    for row in written.items:
        if not isinstance(items := evaluate(row), Items) or len(items.items) != len(names):
            raise InputError(f"this must be a list with one value for each of {', '.join(names)}", row.at)
        rows.append(tuple(targets[name].value(item) for name, item in zip(names, items.items, strict=True)))
    return Axis(names, tuple(rows), line.at)


def _filter(term: Comparison, sweep: Sweep, targets: Mapping[str, Target]) -> Filter:
    name = term.target.text
    if name not in targets:
        raise InputError(f"{sweep.title} does not vary '{name}'", term.at, suggestion(name, targets))
    value = targets[name].value(term.value)
    if not value.is_number and term.operator not in ("==", "!="):
        raise InputError(
            f"'{term.operator}' needs a number, not {value.label}", term.value.at, "Use == or !=."
        )
    axis = next(axis for axis in sweep.axes if name in axis.targets)
    model = next((row[name] for row in axis.settings() if row[name].is_number), value)
    targets[name].require_alike(model, value, term.value)
    return Filter(name, term.operator, value)


def _tolerance(declaration: Declaration, converter: Converter, settings: Given) -> Tolerance:
    targets, between = _targets(declaration, converter), declaration.written("between")
    if not targets and (found := declaration.written("find")):
        raise InputError("'find' must be a param, block.key or block.key.part, without quotes", found.at)
    ends = None
    if targets and between:
        [target] = targets.values()
        written = converter.params.evaluate(between)
        if not isinstance(written, Items) or len(written.items) != 2:
            raise InputError("'between' must be two values of the key, as [a, b]", between.at)
        ends = target.ends(*written.items)
    bare = _bare(declaration, converter, **({"between": ends} if between else {}))
    hint = "Put the check in the experiment, where its limit follows the param, and leave out 'require'."
    _refuse_uses(
        [line.limit for line in declaration.conditions if line.word == "require"], targets, converter, hint
    )
    block = replace(bare, overridden=bare.find in settings, **_checks(bare, declaration, converter))
    if not block.criteria(block.of):
        raise block.error(
            "", "nothing says when a trial passes", "Add a line such as 'require accuracy >= 70 %'."
        )
    return block
