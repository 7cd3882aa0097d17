"""`python -m migration` is the `tf1-migrate` command."""

from migration.cli import main

if __name__ == "__main__":
    main()
