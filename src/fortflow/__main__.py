"""Lets `python -m fortflow` stand for the `fortflow` command."""

from fortflow.cli.main import main

if __name__ == "__main__":
    main()
