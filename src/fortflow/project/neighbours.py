"""Chooses the found files that bear on a rewrite of the reported ones.

Invariant: found files only add caution. They give the modules that no given file has, overrides,
callers and includers. They never displace a definition, and never give the body of an external
routine, which might be that of another program. One that may use a reported file is left out
only if it has a definition of its own to use instead.
"""

import os.path
from collections.abc import Callable, Iterable
from functools import cached_property

from msgspec.structs import replace

from fortflow.project.fragments import includes
from fortflow.project.plan import Input
from fortflow.project.rest import Rest
from fortflow.project.summaries import Head
from fortflow.semantics.intrinsics import intrinsic_module
from fortflow.semantics.modules import nearest

Files = dict[str, Input]  # by path


class Neighbours:
    """`inputs` and `heads` grow by the files that are taken in. `read` runs stage 1."""

    def __init__(
        self,
        rest: Rest,
        inputs: Files,
        heads: dict[str, Head],
        read: Callable[[list[Input]], dict[str, Head]],
    ) -> None:
        self.inputs = dict(inputs)
        self.heads = {path: heads[path] for path in inputs}  # with only what each may define
        self._rest = rest
        self._read = read
        self._needed = list(inputs)
        self._is_user: dict[str, bool] = {}  # of a reported file
        self._given = {path: input for path, input in inputs.items() if not input.found}
        self._homes = {name: path for path in self._given for name in _globals(heads[path])}
        self._has_main = any(heads[path].has_main for path in self._given)

    def take_needed(self) -> None:
        """Take in what the meaning of the given files depends on: modules, then overrides."""
        chosen: Files = {}
        modules = self._modules()
        offers: dict[str, set[str]] = {}
        wanted = self._lacking(self.heads.values(), modules)
        while wanted:
            modules |= wanted
            new: Files = {}
            for name, inputs in self._defining(wanted).items():
                if (input := self._only(inputs)) is not None:
                    offers.setdefault(input.path, set()).add(name)
                    new[input.path] = input
            chosen |= new
            wanted = self._lacking([self._rest.heads[path] for path in new], modules)
        for path, input in chosen.items():
            self._take(input, offers[path])
        if bases := [path for path, head in self.heads.items() if head.extensible]:
            files = self._parsed(self._rest.holding(["extends"]))
            files = {path: each for path, each in files.items() if self._overrides(path)}
            self._take_all(self._reaching(files, bases, []))

    def take_users(self, shared: Iterable[str]) -> None:
        """Take in all that may use a reported file, directly or not, or hold a `shared` name."""
        self._take_reaching(self._reported, [*self._externals, *shared])

    def take_dependents(self, paths: list[str]) -> None:
        """Take in all that include one of these given files, or use it however indirectly."""
        reals = {self._given[path].real for path in paths}
        near = [(input, self.heads[path]) for path, input in self._given.items()]
        near += [each for path in paths for each in self.probing(os.path.basename(path))]
        includers = {
            input.path: input
            for input, head in near
            if not reals.isdisjoint(map(os.path.realpath, head.includes))
        }
        self._take_all(includers)
        self._take_reaching([*paths, *includers], [])

    def _take_reaching(self, starts: list[str], linked: list[str]) -> None:
        seen: set[str] = set()
        judged: set[str] = set()
        new, names = [*self._given, *starts], set(linked)
        while names := (names | {m.name for path in new for m in self._head(path).modules}) - seen:
            seen |= names
            files = self._parsed([i for i in self._rest.holding(names) if i.path not in judged])
            judged.update(files)
            reaching = self._reaching(files, starts, linked)
            self._take_all(reaching)
            new = list(reaching)

    def take_naming(self, names: Iterable[str]) -> list[str]:
        """Take in those that may use a reported file and hold one of the names, and return them."""
        files = self._parsed(self._rest.holding(names))
        if new := {path: input for path, input in files.items() if path not in self._is_user}:
            reaching = self._reaching(new, self._reported, self._externals)
            self._take_all(reaching)
            self._is_user.update((path, path in reaching) for path in new)
        return [path for path in files if self._is_user[path]]

    def take_calling(self, names: Iterable[str]) -> list[str]:
        """Take in and return those that may call one of these that is a found external routine."""
        found = [path for path, input in self.inputs.items() if input.found]
        externals = {name for path in found for name in _externals(self._head(path))}
        files = self._parsed(self._rest.holding(externals.intersection(names)))
        files = {path: input for path, input in files.items() if not self._is_apart(path)}
        self._take_all(files)
        return list(files)

    def take_sharing(self, lists: Iterable[list[str]]) -> list[str]:
        """Take in and return those that hold a word of each list, and that the given files may
        call, be called by, or have a module in common with.
        """
        mentions, inputs = self._rest.mentions, self._rest.inputs
        for words in lists:
            inputs = mentions.holding(inputs, words)
        files = {p: each for p, each in self._parsed(inputs).items() if not self._is_apart(p)}
        related = self._reaching(files, self._needed, self._externals)
        for path in files.keys() - related.keys():
            if mentions.holding(self._given.values(), _externals(self._head(path))):
                related[path] = files[path]
        self._take_all(related)
        return sorted(related)

    def defines(self, name: str) -> bool:
        """Tell whether a found file that can be linked with the given ones has this global name."""
        files = self._parsed(self._rest.holding([name]))
        return any(
            name in _globals(self._head(path)) and not self._is_apart(path) for path in files
        )

    def probing(self, name: str) -> list[tuple[Input, Head]]:
        """Return the found files that may look for an include whose name ends so."""
        near = self._rest.by_include
        found = self._parsed(near.get(name, []) + near.get("", []))
        return [(input, self._head(path)) for path, input in found.items()]

    # What the given files have.

    @cached_property
    def _reported(self) -> list[str]:
        return [path for path, input in self._given.items() if input.reported]

    @cached_property
    def _externals(self) -> list[str]:
        return [name for path in self._reported for name in _externals(self.heads[path])]

    def _modules(self) -> set[str]:
        return {module.name for head in self.heads.values() for module in head.modules}

    # What the found files have.

    def _head(self, path: str) -> Head:
        return self.heads[path] if path in self._given else self._rest.heads[path]

    def _parsed(self, inputs: list[Input]) -> Files:
        files = {input.path: input for input in inputs}
        if unread := [input for path, input in files.items() if path not in self._rest.heads]:
            self._rest.heads.update(self._read(unread))
        return files

    def _lacking(self, heads: Iterable[Head], modules: set[str]) -> set[str]:
        used = {name for head in heads for name in head.uses} - modules
        return {name for name in used if intrinsic_module(name) is None}

    def _defining(self, modules: Iterable[str]) -> dict[str, list[Input]]:
        """A submodule is known by its ancestor's name."""
        near = {
            name: self._rest.holding([name.partition(".")[2]])
            if "." in name
            else self._rest.by_module.get(name, [])
            for name in sorted(modules)
        }
        self._parsed([input for inputs in near.values() for input in inputs])
        return {
            name: [input for input in inputs if name in _globals(self._head(input.path))]
            for name, inputs in near.items()
        }

    def _only(self, inputs: list[Input]) -> Input | None:
        """Return the file that a missing module must be in. If that is in doubt, none is used."""
        inputs = [
            each for each in inputs if not (self._has_main and self._head(each.path).has_main)
        ]
        beside = [each for each in inputs if os.path.dirname(each.real) in self._folders]
        inputs = beside or inputs
        return inputs[0] if len({self._head(each.path).digest for each in inputs}) == 1 else None

    @cached_property
    def _folders(self) -> set[str]:
        return {os.path.dirname(self._given[path].real) for path in self._reported}

    def _overrides(self, path: str) -> bool:
        head = self._head(path)
        return head.extensible and any(module.extends for module in head.modules)

    def _is_apart(self, path: str) -> bool:
        """Tell whether a found file cannot be linked with all the given ones."""
        head = self._head(path)
        return (self._has_main and head.has_main) or not self._homes.keys().isdisjoint(
            _globals(head)
        )

    # Which of them use which.

    def _with_modules(self, files: Files) -> Files:
        """Return these, and all that may hold the modules that they need, however indirectly."""
        modules = self._modules() | {name for head in self.heads.values() for name in head.uses}
        files, new = dict(files), list(files)
        while wanted := self._lacking(map(self._head, new), modules):
            modules |= wanted
            more = {each.path: each for found in self._defining(wanted).values() for each in found}
            new = [path for path in more if path not in files]
            files |= more
        return files

    def _reaching(self, files: Files, starts: list[str], linked: list[str]) -> Files:
        """Return those of `files` that use one of `starts`, or hold one of the `linked` names."""
        if not files:
            return {}
        known = self.inputs | self._with_modules(files)
        users: dict[str, list[str]] = {}
        for path in known:
            for name in self._head(path).uses:
                users.setdefault(name, []).append(path)
        reached = dict.fromkeys([*starts, *self._linking(known, linked)])
        pending = list(reached)
        for home in pending:
            for module in self._head(home).modules:
                found = [path for path in users.get(module.name, []) if path not in reached]
                others = self._defining([module.name])[module.name] if found else []
                rivals = [each.path for each in others if each.path != home]
                found = [path for path in found if not self._means_another(path, home, rivals)]
                reached.update(dict.fromkeys(found))
                pending += found
        broken = [input for path, input in files.items() if self._head(path).failure]
        modules = {each.name for path in reached for each in self._head(path).modules}
        for input in self._rest.mentions.holding(broken, modules):
            if modules.isdisjoint(self._rest.mentions.modules(input)):
                reached[input.path] = None
        return {path: input for path, input in files.items() if path in reached}

    def _linking(self, known: Files, names: list[str]) -> list[str]:
        """Return the found files that may mean the given files' own by one of these names."""
        mentions = self._rest.mentions
        found = mentions.holding([each for each in known.values() if each.found], names)
        rivals: dict[str, list[str]] = {}
        for path in self._parsed(self._rest.holding(names) if found else []):
            for name in _globals(self._head(path)):
                rivals.setdefault(name, []).append(path)
        linking = []
        for input in found:
            own = [
                name
                for name in names
                if not self._means_another(
                    input.path, self._homes.get(name, self._reported[0]), rivals.get(name, [])
                )
            ]
            if len(own) == len(names) or mentions.holding([input], own):
                linking.append(input.path)
        return linking

    def _means_another(self, user: str, home: str, rivals: list[str]) -> bool:
        """Tell whether a name in `user` is certainly not the one that `home` defines.

        `rivals` are the found files that define it too.
        """
        if user in self._given or includes(self._head(user), home):
            return False
        rivals = [path for path in rivals if not includes(self._head(path), home)]
        if self._head(home).has_main and (rivals or self._head(user).has_main):
            return True
        if user in rivals or not rivals:
            return bool(rivals)
        closest = [home, *rivals][nearest([home, *rivals], user)]
        is_beside = os.path.dirname(closest) == os.path.dirname(user)
        return closest != home and (is_beside or self._is_apart(user))

    # Taking them in.

    def _take_all(self, files: Files) -> None:
        """A module that is known stays as it is, and one that is missing stays missing."""
        settled = self._modules() | {name for head in self.heads.values() for name in head.uses}
        for path, input in self._with_modules(files).items():
            if path not in self.inputs:
                self._take(input, {each.name for each in self._head(path).modules} - settled)

    def _take(self, input: Input, names: set[str]) -> None:
        head = self._head(input.path)
        modules = [module for module in head.modules if module.name in names]
        keys = [key for key in head.keys if "::" in key[0] and key[0].partition("::")[0] in names]
        self.inputs[input.path] = input
        self.heads[input.path] = replace(head, modules=modules, keys=keys)


def _externals(head: Head) -> list[str]:
    keys = [key for key, _, _ in head.keys if "::" not in key and key not in head.uncallable]
    return [key.removeprefix("c:").lower() for key in keys]


def _globals(head: Head) -> list[str]:
    return [module.name for module in head.modules] + _externals(head)
