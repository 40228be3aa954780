"""What the caller asks for. An empty or zero value leaves the choice to the configuration."""

from msgspec import Struct


class Settings(Struct, kw_only=True):
    paths: list[str] = []  # reported on
    context: list[str] = []  # read, but not reported on
    include: list[str] = []
    defines: dict[str, str] = {}
    undefines: list[str] = []
    form: str = ""  # `free` or `fixed`
    line_length: int = 0
    jobs: int = 0  # 0 for all cores
    cache: bool = True
    distrust_intent: bool = False
    verify: bool = False  # the compiler must accept each change
    config: str | None = ""  # empty to search upward from the working folder, None for none
