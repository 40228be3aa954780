"""Compiles some files of a snapshot, after the modules that they need.

Invariant: a file is compiled only if it has not been with the same text, call and module files,
in any snapshot of the project. A file whose need failed is still tried, since its build may not
use that module, or may have it prebuilt.
"""

from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import NamedTuple

from fortflow.project.errors import InputError
from fortflow.project.program import Program
from fortflow.project.summaries import Note, digest
from fortflow.project.verification.calls import Call
from fortflow.project.verification.order import Order
from fortflow.project.verification.scratch import Compiled, Job, Scratch, put


class Built(NamedTuple):
    call: Call
    error: Note | None
    digest: bytes  # of its module files, and of all that they need
    rivals: dict[str, bytes]  # those among these files whose modules are defined more than once


class Building:
    """`wanted` are compiled in full, and of the rest only the modules. `hidden` names modules
    of which no prebuilt file may be used.
    """

    def __init__(
        self,
        program: Program,
        order: Order,
        call: Callable[[Order, str], Call],
        wanted: list[str],
        hidden: Collection[str],
    ) -> None:
        self._program, self._order, self._call = program, order, call
        self._wanted, self._hidden = dict.fromkeys(wanted), hidden
        self._texts: dict[str, tuple[bytes, bytes]] = {}  # each with its digest
        self._built: dict[str, Built] = {}

    def run(self, sound: Collection[str] = ()) -> dict[str, Built]:
        """What needs one of `sound` that fails is left out: its errors would only repeat that."""
        try:
            with TemporaryDirectory(prefix="fortflow-") as root:
                pool = ThreadPoolExecutor(self._program.jobs)
                try:
                    self._run(Scratch(root), pool, sound)
                finally:
                    pool.shutdown(cancel_futures=True)
        except OSError as error:
            raise InputError(f"cannot verify: {error.strerror}", error.filename or "") from None
        return self._built

    def _run(self, scratch: Scratch, pool: ThreadPoolExecutor, sound: Collection[str]) -> None:
        program, sorter = self._program, self._order.sorter(self._wanted)
        known = program.compilations
        for name in self._hidden:
            scratch.hide(name)
        running: dict[Future[Compiled], tuple[Job, bytes, float]] = {}
        ended: SimpleQueue[Future[Compiled]] = SimpleQueue()

        def finish(job: Job, compiled: Compiled) -> None:
            self._built[job.path] = self._keep(job, compiled, scratch)
            if not (compiled.error and job.path in sound):
                sorter.done(job.path)

        while (ready := sorter.get_ready()) or running:
            for path in ready:
                job, key = self._job(path)
                if key in known and known[key].is_full >= job.is_full:
                    finish(job, known[key])
                else:
                    future = pool.submit(scratch.compile, job)
                    running[future] = job, key, program.trace.begin()
                    future.add_done_callback(ended.put)
            if not ready:
                job, key, began = running.pop(future := ended.get())
                known[key] = future.result()
                finish(job, known[key])
                program.trace.end("compile", job.path, began)
                if program.progress is not None:
                    done = len(self._built)
                    program.progress("compiling", done, max(done + len(running), len(self._wanted)))

    def _job(self, path: str) -> tuple[Job, bytes]:
        order = self._order
        call = self._call(order, path)
        needs = [self._built[each] for each in order.needs[path]]
        own = [path, *order.included[path]]
        includes = [include for each in own for include in order.files[each][1].includes]
        texts = {each: self._text(each) for each in [path, *includes]}
        inputs = [call[:5], [(each, texts[each][1]) for each in texts], [n.digest for n in needs]]
        rivals = {name: data for need in needs for name, data in need.rivals.items()}
        job = Job(
            path, call, {each: texts[each][0] for each in texts}, rivals, path in self._wanted
        )
        return job, digest(ascii(inputs).encode())

    def _text(self, path: str) -> tuple[bytes, bytes]:
        if path not in self._texts:
            text = self._order.text(path)
            self._texts[path] = text, digest(text)
        return self._texts[path]

    def _keep(self, job: Job, compiled: Compiled, scratch: Scratch) -> Built:
        """Put its modules where its users will find them. A prebuilt one wins over a stub."""
        order, path, rivals = self._order, job.path, job.modules
        if order.files[path][0].stub:
            put(scratch.stubs, compiled.modules)
        elif any(len(order.homes[name]) > 1 for name in order.modules[path]):
            rivals = rivals | compiled.modules
        else:
            put(scratch.modules, compiled.modules)
        parts = [self._built[each].digest for each in order.needs[path]]
        parts += [name.encode() + digest(data) for name, data in sorted(compiled.modules.items())]
        parts += [
            name.encode() for name in order.modules[path] if compiled.error and name in self._hidden
        ]
        return Built(job.call, compiled.error, digest(b"".join(parts)), rivals)
