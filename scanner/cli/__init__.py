"""The `scan` command. Workers import this module again when they are spawned, so it imports next to nothing."""


def main() -> None:
    from scanner.cli.app import run_and_exit

    run_and_exit()
