"""The rules by which a symbol whose machine code changed counts as covered. docs/validation.md states them."""

import re
from collections import defaultdict
from dataclasses import dataclass

from trials.assembly import START_UP, Symbol

Key = tuple[str, str]  # a unit, and a symbol that it defines
Program = dict[Key, Symbol]

IMMEDIATE = re.compile(r"(?:movl|movq|pushq) \$(\d+)(.*)")


@dataclass
class Claims:
    """What flakecov says of the change."""
    probes: dict[str, set[int]]  # the lines that hold one, by file
    in_changed_modules: set[str]  # the symbols of modules that are changed or in doubt as a whole
    in_bound_modules: set[str]  # the symbols of modules in which a change is bound to certain tests


def only_lines_moved(base: Symbol, head: Symbol, handlers: re.Pattern[str]) -> bool:
    """Each difference is a number that moved as far as its own line did, and the next call is to a handler."""
    def is_moved_line(index: int) -> bool:
        old, new = IMMEDIATE.fullmatch(base.body[index]), IMMEDIATE.fullmatch(head.body[index])
        call = next((line for line in head.body[index:] if line.startswith("call ")), "")
        return bool(old and new and old[2] == new[2] and handlers.search(call)
                    and int(new[1]) - int(old[1]) == head.places[index][1] - base.places[index][1])
    return len(base.body) == len(head.body) and all(
        old == new or is_moved_line(index) for index, (old, new) in enumerate(zip(base.body, head.body)))


class Cover:
    def __init__(self, head: Program, claims: Claims) -> None:
        self.head, self.claims = head, claims
        self.referrers: dict[Key, set[Key]] = defaultdict(set)
        for (unit, name), symbol in head.items():
            for target in symbol.references:
                self.referrers[self.scope((unit, target))].add((unit, name))

    def scope(self, key: Key) -> Key:
        return key if key in self.head and not self.head[key].is_global else ("", key[1])

    def own_rule(self, key: Key) -> str | None:
        lines: dict[str, list[int]] = defaultdict(list)
        for file, line in self.head[key].places:
            lines[file].append(line)
        if any(min(span) <= probe <= max(span) for file, span in lines.items()
               for probe in self.claims.probes.get(file, ())):
            return "probe"
        return "module" if key[1] in self.claims.in_changed_modules else None

    def rule(self, key: Key) -> str | None:
        """Walks up through whatever refers to the symbol. No way from an entry of the program may be left open."""
        if own := self.own_rule(key):
            return own
        rules, seen, waiting = set(), {key}, [key]
        while waiting:
            current = waiting.pop()
            referrers = self.referrers[self.scope(current)]
            if current[1] == "main":
                return None
            if current[1] == START_UP:
                if not self.head[current].references <= self.claims.in_bound_modules:
                    return None
                rules.add("test binding")
            for referrer in referrers - seen:
                seen.add(referrer)
                if self.own_rule(referrer):
                    rules.add("referrers")
                else:
                    waiting.append(referrer)
        return max(rules, default="unreachable")


def rules_for_changes(base: Program, head: Program, claims: Claims, handlers: re.Pattern[str]) -> dict[Key, str | None]:
    """The rule that covers each new or changed symbol, or None."""
    cover = Cover(head, claims)
    rules: dict[Key, str | None] = {}
    old_copies = {name: symbol for (_, name), symbol in base.items() if symbol.is_global}
    for key, symbol in head.items():
        # A unit may have begun to use an inline function that others had.
        old = base.get(key, old_copies.get(key[1]) if symbol.is_global else None)
        if old and old.body == symbol.body:
            continue
        rules[key] = "line numbers" if old and only_lines_moved(old, symbol, handlers) else cover.rule(key)
    return rules
