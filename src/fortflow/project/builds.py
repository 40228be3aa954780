"""Works out how each file is built.

Invariant: settings win over compile commands, and those over `fortflow.toml`.
"""

import os.path

from fortflow.project.configuration import Configuration
from fortflow.project.flags import Flags
from fortflow.project.settings import Settings

COMPILE_COMMANDS = "compile_commands.json"


def file_flags(
    files: list[str], settings: Settings, configuration: Configuration, root: str
) -> dict[str, Flags]:
    given = Flags(
        defines=settings.defines,
        undefines=settings.undefines,
        include=settings.include,
        form=settings.form,
        line_length=settings.line_length,
    )
    configured = Flags(
        defines={name: str(value) for name, value in configuration.defines.items()},
        include=configuration.include,
        form=configuration.form,
        fixed_length=configuration.line_length,
    )
    flags = dict.fromkeys(files, given.over(configured))
    database = configuration.compile_commands
    if database is None and settings.config is not None:
        places = [os.path.join(root, COMPILE_COMMANDS), COMPILE_COMMANDS]
        database = next(filter(os.path.isfile, places), None)
    if database:
        from fortflow.project.compile_commands import CompileCommands

        commands = CompileCommands(database)
        for file in files:
            if (own := commands.flags(file)) is not None:
                flags[file] = given.over(own.over(configured))
    return flags
