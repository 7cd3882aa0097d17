"""`python -m tf1_queues` is the `tf1-queues` command."""

from tf1_queues.cli import main

if __name__ == "__main__":
    main()
