"""Print the CPU time of whole-program commands, beside that of `analyze` and of Fortitude.

No cache is used. The runs alternate, and each figure is the best of them, workers included.
Both linters run with their default rules.
"""

import argparse
from pathlib import Path

from measure import checked, command_line, version

COMMANDS = ["analyze", "loops", "check", "clones"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, metavar="FOLDER_OR_FILE")
    parser.add_argument("--fortflow", type=command_line, default="fortflow", metavar="COMMAND")
    parser.add_argument("--fortitude", type=command_line, metavar="COMMAND")
    parser.add_argument("--commands", nargs="+", default=COMMANDS, metavar="NAME")
    parser.add_argument("--jobs", nargs="+", default=["1", "2"], metavar="N", help="default: 1 2")
    parser.add_argument("--repeats", type=int, default=5, metavar="N", help="default: 5")
    options = parser.parse_args()

    path = str(options.path)
    commands = {
        (name, jobs): [*options.fortflow, name, path, "--no-cache", "--jobs", jobs]
        for jobs in options.jobs
        for name in dict.fromkeys(["analyze", *options.commands])
    }
    if options.fortitude:
        commands["fortitude", ""] = [*options.fortitude, "check", path]
    rounds = [{key: checked(commands[key]) for key in commands} for _ in range(options.repeats)]
    cpu = {key: min(runs[key].cpu for runs in rounds) for key in commands}

    print(f"{path}, with {version(options.fortflow)}\n")
    print("command    jobs   wall s    CPU s  peak MB  over analyze  over Fortitude")
    for key in commands:
        name, jobs = key
        wall = min(runs[key].wall for runs in rounds)
        row = f"{name:<10}{jobs:>5}{wall:>9.3f}{cpu[key]:>9.3f}{rounds[0][key].megabytes:>9.0f}"
        row += f"{cpu[key] / cpu['analyze', jobs or options.jobs[0]]:>14.2f}"
        if options.fortitude and name == "check":
            row += f"{cpu[key] / cpu['fortitude', '']:>16.2f}"
        print(row)


if __name__ == "__main__":
    main()
