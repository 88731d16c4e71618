"""The `scan` command. Each subcommand imports what it needs when it runs, which keeps --help quick."""
