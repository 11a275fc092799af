"""The values of params, and of the expressions that use them."""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from graphlib import CycleError, TopologicalSorter

from cosim.errors import InputError, suggestion
from cosim.language.nodes import Literal, Node, Operation, Param, SiNumber, Word
from cosim.language.quantities import Quantity, calculate, negate, read_literal


class Params:
    """Evaluates params in the order in which they need each other."""

    def __init__(self, params: Mapping[str, Param]) -> None:
        self._values: dict[str, Node] = {}
        self.declared = params
        needs = {name: [w for w in param.value.words() if w in params] for name, param in params.items()}
        try:
            order = list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            cycle = error.args[1][::-1]
            message = f"the params form a cycle: {' -> '.join(cycle[:20])}"
            raise InputError(message, params[cycle[0]].at) from None
        for name in order:
            self._values[name] = self.evaluate(params[name].value)

    def evaluate(self, node: Node, unit: str | None = None) -> Node:
        """Turn arithmetic into a `Quantity` and a param into its value. Lists and calls stay as they are."""
        match node:
            case Literal():
                return read_literal(node, unit)
            case SiNumber(at, value, replaces):
                old = self.evaluate(replaces) if replaces else None
                return Quantity(
                    at, Decimal(repr(value)), old.dimension if isinstance(old, Quantity) else None
                )
            case Word(_, name) if name in self._values:
                return self._values[name]
            case Operation(_, sign, (operand,)):
                quantity = self._operand(operand, unit)
                return negate(quantity) if sign == "-" else quantity
            case Operation(at, operator, (left, right)):
                return calculate(operator, self._operand(left, unit), self._operand(right, unit), at)
        return node

    def _operand(self, node: Node, unit: str | None) -> Quantity:
        value = self.evaluate(node, unit)
        if isinstance(value, Quantity):
            return replace(value, at=node.at)
        if isinstance(value, Word):
            raise self.unknown(value)
        raise InputError("arithmetic needs a number here", node.at)

    def unknown(self, word: Word) -> InputError:
        """The error for a word that stands where a number must."""
        hint = suggestion(word.text, self.declared) or f"Define it with 'param {word.text} = VALUE'."
        return InputError(f"there is no param named '{word.text}'", word.at, hint)

    def origin(self, node: Node) -> str | None:
        """Where `node` got its value, if it names a param."""
        if isinstance(node, Word) and node.text in self.declared:
            return f"'{node.text}' is set at {self.declared[node.text].at}."
        return None
