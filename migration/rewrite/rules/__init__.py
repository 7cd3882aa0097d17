"""One rewrite a file. `migration.rewrite.steps` explains how they fit together."""
